// Package bench measures the command beside its peers. scripts/bench runs it on core
// 1, which the servers inherit, and it runs each client on core 0.
package bench
