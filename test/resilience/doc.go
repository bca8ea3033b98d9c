// Package resilience contains end-to-end tests of fault tolerance and data durability: crashes, Redis outages,
// failovers, exhausted memory and disk, backups, and upgrades from earlier releases.
package resilience
