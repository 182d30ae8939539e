// Package pcsres holds the resources, data sources and list resources of AWS PCS.
//
// Each resource is an ordinary framework resource, in files that are named for its type. The
// resources call the helpers in plan.go, read.go, write.go and import.go for what they have in common.
package pcsres
