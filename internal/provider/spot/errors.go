package spot

import (
	"context"
	"errors"
	"strings"
)

// sentence words an error as a diagnostic's detail.
func sentence(err error) string {
	text := err.Error()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		text += "; the resource's timeouts argument allows more time"
	case strings.Contains(text, "\n"):
		return strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasPrefix(text, "cyclecloud.") || strings.HasPrefix(text, "azure.") {
		return "The provider's " + text + "."
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
