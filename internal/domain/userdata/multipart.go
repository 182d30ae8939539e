package userdata

import (
	"regexp"
	"strings"
)

var (
	headerLine      = regexp.MustCompile(`^([\w-]+:|[ \t])`)
	multipartHeader = regexp.MustCompile(`(?is)(?:^|\n)content-type:\s*multipart/mixed.*?boundary="?([^"\n;]+)`)
)

// IsMultipart reports whether user data has the form that PCS asks for. It is more lenient than Go's MIME
// parser, which refuses documents that cloud-init reads, such as one with no blank line after its header.
func IsMultipart(userData string) bool {
	userData = strings.ReplaceAll(userData, "\r\n", "\n")
	var header strings.Builder
	for line := range strings.Lines(userData) {
		if !headerLine.MatchString(line) {
			break
		}
		header.WriteString(line)
	}
	match := multipartHeader.FindStringSubmatch(header.String())
	return match != nil && strings.Contains(strings.ToLower(header.String()), "mime-version:") && strings.Contains(userData, "--"+strings.TrimSpace(match[1]))
}

// IsGzip reports whether user data is compressed as a whole.
func IsGzip(userData string) bool { return strings.HasPrefix(userData, "\x1f\x8b") }
