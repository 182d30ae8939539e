package nodearray

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Parameter is one of a cluster's parameters. Its value goes back to the server byte for byte.
type Parameter struct {
	Name  string
	Type  string
	Value json.RawMessage
}

// Parameters holds a cluster's parameters by name in lower case.
type Parameters map[string]Parameter

// Add stores a parameter.
func (p Parameters) Add(parameter Parameter) { p[strings.ToLower(parameter.Name)] = parameter }

var secretNamePattern = regexp.MustCompile(`(?i)passw|secret|token|key$|sas|connection_?string`)

func isPassword(parameterType string) bool { return strings.EqualFold(parameterType, "Password") }

// Secret reports whether the parameter's type or name suggests a secret.
func (p Parameter) Secret() bool { return isPassword(p.Type) || isSecretName(p.Name) }

func isSecretName(name string) bool { return secretNamePattern.MatchString(name) }

// ErrParameters says that the server shows too little of its parameters for any import.
var ErrParameters = errors.New("the cluster's parameters cannot be sent again")

// overlay returns the parameters to send with an import: the live ones, with
// masked secrets supplied and the user's own on top. An import resets any
// parameter left out, so it fails when the live ones cannot be trusted.
func (p Parameters) overlay(template *cctemplate.Template, chosen, secrets map[string]string) (Parameters, error) {
	declared := template.Parameters()
	if len(p) == 0 && len(declared) > 0 {
		return nil, fmt.Errorf("%w: the server lists no parameters though the template declares %d, and an import would reset them; "+
			"the user may lack the right to read them, or the cluster may take them from a parent", ErrParameters, len(declared))
	}
	merged := p.withSecrets(declared, secrets)
	for name, text := range chosen {
		key := strings.ToLower(name)
		parameter := merged[key]
		parameter.Name = cmp.Or(parameter.Name, declared[key].Name, name)
		parameter.Type = cmp.Or(parameter.Type, declared[key].Type)
		parameter.Value = parameter.typed(text)
		merged.Add(parameter)
	}
	supplied := slices.AppendSeq(slices.Collect(maps.Keys(secrets)), maps.Keys(chosen))
	var masked []string
	for _, parameter := range merged {
		if cctemplate.FromJSON(parameter.Value).Masked() && !containsFold(supplied, parameter.Name) {
			masked = append(masked, parameter.Name)
		}
	}
	if len(masked) > 0 {
		slices.Sort(masked)
		return nil, fmt.Errorf("%w: the server masks %s, and an import would overwrite the real value with the mask; "+
			"give each in the provider's cyclecloud.secret_parameters", ErrParameters, strings.Join(masked, ", "))
	}
	return merged, nil
}

// withSecrets returns a copy in which the user's secrets stand for those that the server does not show.
func (p Parameters) withSecrets(declared map[string]cctemplate.Parameter, secrets map[string]string) Parameters {
	merged := Parameters{}
	for key, parameter := range p {
		if isPassword(declared[key].Type) {
			parameter.Type = declared[key].Type
		}
		merged.Add(parameter)
	}
	for name, secret := range secrets {
		key := strings.ToLower(name)
		parameter, isLive := merged[key]
		_, isDeclared := declared[key]
		// A secret that can be read is never replaced.
		if live := cctemplate.FromJSON(parameter.Value); (isLive || isDeclared) && (live.Empty() || live.Masked()) {
			merged.Add(Parameter{Name: cmp.Or(parameter.Name, declared[key].Name), Type: "Password", Value: jsonText(secret)})
		}
	}
	return merged
}

// changedBy names the user's parameters that differ from the live ones.
func (p Parameters) changedBy(chosen map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(chosen)), func(name string) bool {
		live := p[strings.ToLower(name)]
		return live.holds(chosen[name]) || cctemplate.FromJSON(live.Value).Masked()
	})
}

func jsonText(text string) json.RawMessage {
	raw, _ := json.Marshal(text) // a string always encodes
	return raw
}

// typed gives a user's text the type that the parameter has.
func (p Parameter) typed(text string) json.RawMessage {
	isText := containsFold([]string{"String", "Text", "Password"}, p.Type)
	switch inferred := cctemplate.Infer(text); {
	case p.holds(text):
		return p.Value
	case isText:
	case inferred.Kind != cctemplate.Text:
		return json.RawMessage(strings.ToLower(text))
	case strings.IndexAny(text, "[{") == 0 && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return jsonText(text)
}

// holds reports whether the parameter's value is what a user's text means.
func (p Parameter) holds(text string) bool {
	live := cctemplate.FromJSON(p.Value)
	if live.Literal() && live.Same(cctemplate.TextOf(text)) {
		return len(p.Value) > 0
	}
	if strings.IndexAny(text, "[{") != 0 || !json.Valid([]byte(text)) {
		return false
	}
	mine, theirs := cctemplate.Record{}, cctemplate.Record{}
	mine.SetJSON("value", p.Value)
	theirs.SetJSON("value", json.RawMessage(text))
	return maps.EqualFunc(mine, theirs, func(a, b cctemplate.Attribute) bool {
		return a.Value.Literal() && a.Value.Same(b.Value) || string(p.Value) == text
	})
}

// Observe returns a user's parameters as the server now has them. It never returns a secret.
func (p Parameters) Observe(prior map[string]string) map[string]string {
	observed := map[string]string{}
	for name, text := range prior {
		parameter := p[strings.ToLower(name)]
		switch live := cctemplate.FromJSON(parameter.Value); {
		case parameter.holds(text) || live.Masked():
			observed[name] = text
		case live.Kind == cctemplate.Undefined || parameter.Secret():
		case live.Kind == cctemplate.Text:
			observed[name] = live.Text
		default:
			observed[name] = string(parameter.Value)
		}
	}
	return observed
}

// substitute replaces each whole-value $Parameter that has a sure value. Without
// parameters, as when offline, none has.
func substitute(record cctemplate.Record, parameters Parameters, declared map[string]cctemplate.Parameter) cctemplate.Record {
	result := cctemplate.Record{}
	for _, attribute := range record.Sorted() {
		name := strings.ToLower(attribute.Value.Text)
		parameter, given := parameters[name]
		fallback, isDeclared := declared[name]
		switch {
		case attribute.Value.Kind != cctemplate.Reference || parameters == nil || !given && !isDeclared:
			result.Set(attribute.Key, attribute.Value)
		case !given:
			result.Set(attribute.Key, fallback.Default)
		case cctemplate.FromJSON(parameter.Value).Kind == cctemplate.Undefined && !fallback.Default.Empty():
			// Whether a null takes the default is unconfirmed.
			result.Set(attribute.Key, attribute.Value)
		default:
			result.SetJSON(attribute.Key, parameter.Value)
		}
	}
	return result
}
