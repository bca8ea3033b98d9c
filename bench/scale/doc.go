// Package scale contains benchmarks that run the Foyer binary with large data sets and
// connection counts. They read /proc, so they build only on Linux.
package scale
