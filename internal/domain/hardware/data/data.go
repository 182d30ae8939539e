// Package data holds the hardware tables as CSV. They have licences of their own: see NOTICE.md.
// It has no logic, so that the sandbox can sell the same instance types without sharing the provider's mistakes.
package data

import _ "embed" // for the tables

// The tables.
var (
	//go:embed ec2-topology.csv
	EC2Topology string
	//go:embed ec2-network.csv
	EC2Network string
	//go:embed azure-topology.csv
	AzureTopology string
)
