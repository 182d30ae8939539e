// Package slurmrig tests the provider's scripts and derivations on real Slurm daemons,
// which listen on loopback only. Its tests have the build tag "slurm": run `make test-slurm`.
package slurmrig
