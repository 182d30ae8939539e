package nodearray

import (
	"fmt"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Snapshot is what an import rests on, read at one time.
type Snapshot struct {
	Status     *Status
	Parameters Parameters
	// Secrets are the user's values for parameters that the server masks.
	Secrets map[string]string
}

// Draft is an import that is ready to send.
type Draft struct {
	Cluster    *cctemplate.Cluster
	Parameters Parameters

	name     string
	before   *Status
	declared map[string]cctemplate.Parameter
	// changed names the parameters to which the import gives a new value.
	changed []string
}

// NewDraft puts a definition into a template. The provider's other arrays go in
// too, with their live values: they may have replaced a section of the template,
// and the only reports that an import keeps an omitted array are old.
func NewDraft(template *cctemplate.Cluster, definition Definition, chosen map[string]string, live Snapshot) (*Draft, error) {
	parameters, err := live.Parameters.overlay(template.Template(), chosen, live.Secrets)
	if err != nil {
		return nil, err
	}
	text, err := definition.text()
	if err != nil {
		return nil, err
	}
	cluster, err := template.With(text)
	if err != nil {
		return nil, err
	}
	for _, array := range live.Status.Arrays {
		if !strings.EqualFold(array.Name, definition.Name) {
			cluster = carry(cluster, array)
		}
	}
	return &Draft{
		Cluster: cluster, Parameters: parameters,
		name: definition.Name, before: live.Status, declared: template.Template().Parameters(),
		changed: live.Parameters.changedBy(chosen),
	}, nil
}

// carry adds an array if it can be rebuilt exactly. If not, the read-back shows whether it survived.
func carry(cluster *cctemplate.Cluster, array Array) *cctemplate.Cluster {
	text, ok := array.carriedText()
	if !ok {
		return cluster
	}
	with, err := cluster.With(text)
	if err != nil {
		return cluster
	}
	if _, err := with.Resolve(array.Name); err != nil {
		return cluster
	}
	return with
}

func bullets(lines []string) string {
	const most = 12
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return "- " + strings.Join(lines, "\n- ")
}
