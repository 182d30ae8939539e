// Package userdata joins scripts and cloud-config files into the MIME multipart document that PCS asks for, and splits one again.
package userdata

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const cloudConfig = "text/cloud-config"

// contentType goes by a part's first line, as cloud-init does. It is empty for a part of no known kind.
func contentType(part string) string {
	for _, kind := range [][2]string{
		{"#!", "text/x-shellscript"}, {"#cloud-config-archive", "text/cloud-config-archive"}, {"#cloud-config", cloudConfig},
		{"#cloud-boothook", "text/cloud-boothook"}, {"#include", "text/x-include-url"}, {"## template: jinja", "text/jinja2"},
	} {
		if strings.HasPrefix(part, kind[0]) {
			return kind[1]
		}
	}
	return ""
}

// Clean drops what editors add and a node cannot run: a byte order mark, other line ends than Unix's, and blank lines before the first.
func Clean(part string) string {
	part = strings.ReplaceAll(strings.TrimPrefix(part, "\ufeff"), "\r\n", "\n")
	if !strings.Contains(part, "\n") {
		part = strings.ReplaceAll(part, "\r", "\n")
	}
	return strings.TrimLeft(part, " \t\n")
}

// Check says why a cleaned part would not run. It quotes nothing of the part, which may be secret.
func Check(part string) error {
	switch kind := contentType(part); {
	case kind == "" && IsMultipart(part):
		return errors.New("it is a MIME document already. Give its parts, one in each element")
	case kind == "":
		return errors.New("its first line must say what it is, such as #!/bin/bash or #cloud-config. Give the text itself, and not a path or base64")
	case kind != cloudConfig:
		return nil
	}
	// A node, unlike a map, takes a key twice, as cloud-init does.
	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(part))
	switch err := decoder.Decode(&first); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return fmt.Errorf("cloud-init would skip it: %w", err)
	case first.Content[0].Kind != yaml.MappingNode && first.Content[0].Tag != "!!null":
		return errors.New("cloud-init would skip it, since it is not a YAML mapping")
	case !errors.Is(decoder.Decode(&second), io.EOF):
		return errors.New("cloud-init reads one YAML document, and it has more. Give each as a part of its own")
	default:
		return nil
	}
}

// NeedsEncoding reports whether a part has characters that MIME's default transfer encoding cannot hold.
func NeedsEncoding(part string) bool {
	return strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxASCII || r == '\r' })
}

// Join makes the document. The same parts always give the same bytes, and no parts give none.
func Join(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	// No part can hold a digest of all the parts, so none can end early.
	boundary := fmt.Sprintf("hpc-%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	var document strings.Builder
	fmt.Fprintf(&document, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n", boundary)
	for _, part := range parts {
		fmt.Fprintf(&document, "\n--%s\nContent-Type: %s; charset=\"utf-8\"\n", boundary, contentType(part))
		if contentType(part) == cloudConfig {
			// By default a later part's lists, such as runcmd, replace an earlier one's.
			document.WriteString("Merge-Type: list(append)+dict(no_replace,recurse_list)+str()\n")
		}
		if NeedsEncoding(part) {
			document.WriteString("Content-Transfer-Encoding: base64\n")
			part = base64.StdEncoding.EncodeToString([]byte(part))
		}
		document.WriteString("\n" + part)
	}
	fmt.Fprintf(&document, "\n--%s--\n", boundary)
	return document.String()
}

func open(document string) (*multipart.Reader, bool) {
	message, err := mail.ReadMessage(strings.NewReader(document))
	if err != nil || message.Header.Get("MIME-Version") == "" {
		return nil, false
	}
	kind, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	return multipart.NewReader(message.Body, parameters["boundary"]), err == nil && kind == "multipart/mixed"
}

// Split is the reverse of Join. A document that it cannot take apart comes back as one part.
func Split(document string) (parts []string) {
	if document == "" {
		return nil
	}
	whole := []string{strings.ToValidUTF8(document, "?")}
	reader, isMultipart := open(document)
	if !isMultipart {
		return whole
	}
	for {
		part, err := reader.NextRawPart()
		if err != nil {
			if errors.Is(err, io.EOF) && len(parts) > 0 {
				return parts
			}
			return whole
		}
		var body io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, part)
		}
		text, err := io.ReadAll(body)
		if err != nil {
			return whole
		}
		parts = append(parts, strings.ToValidUTF8(string(text), "?"))
	}
}
