package graph

//go:generate go run ../internal/tools/gqlgen -stub internal/testutil/graphtest/stub.go
