package awssim

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

func invalidRequest(reason, message string) error {
	return &apiError{Status: http.StatusBadRequest, Code: "ValidationException", Reason: reason, Message: message}
}

func invalidField(name, format string, args ...any) error {
	var p problems
	p.add(name, format, args...)
	return p.err()
}

func denied(message string) error {
	return &apiError{Status: http.StatusForbidden, Code: "AccessDeniedException", Message: message}
}

func notFound(kind, identifier string) error {
	return &apiError{
		Status: http.StatusNotFound, Code: "ResourceNotFoundException", ResourceID: identifier, ResourceType: kind,
		Message: fmt.Sprintf("The %s %s was not found.", kind, identifier),
	}
}

func conflict(r *Resource, format string, args ...any) error {
	return &apiError{
		Status: http.StatusConflict, Code: "ConflictException", ResourceID: r.ID, ResourceType: r.kind(),
		Message: fmt.Sprintf(format, args...),
	}
}

func overQuota(format string, args ...any) error {
	return &apiError{
		Status: http.StatusPaymentRequired, Code: "ServiceQuotaExceededException", ServiceCode: PCS,
		Message: fmt.Sprintf(format, args...),
	}
}

// problems gathers a request's faults into one ValidationException.
type problems []fieldError

func (p *problems) add(field, format string, args ...any) {
	*p = append(*p, fieldError{Name: field, Message: fmt.Sprintf(format, args...)})
}

func (p *problems) require(ok bool, field, format string, args ...any) {
	if !ok {
		p.add(field, format, args...)
	}
}

func (p *problems) err() error {
	if len(*p) == 0 {
		return nil
	}
	texts := each(*p, func(f fieldError) string { return f.Name + ": " + f.Message })
	return &apiError{
		Status: http.StatusBadRequest, Code: "ValidationException", Reason: "fieldValidationFailed",
		Message: strings.Join(texts, "; "), Fields: *p,
	}
}

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]+$`)

func (p *problems) checkName(field, name string, longest int) {
	p.require(namePattern.MatchString(name) && len(name) >= 3 && len(name) <= longest,
		field, "must have 3 to %d letters, digits or hyphens, and start with a letter", longest)
}

func (p *problems) checkEnum(field, value string, allowed ...string) {
	p.require(slices.Contains(allowed, value), field, "%q is not one of %v", value, allowed)
}
