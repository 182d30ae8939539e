package userdata

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSavedFilesGiveTheCleanFilesDocument(t *testing.T) {
	const clean = "#!/bin/bash\necho hello\n"
	for name, saved := range map[string]string{
		"CR": "#!/bin/bash\recho hello\r", "CRLF": "#!/bin/bash\r\necho hello\r\n", "byte order mark": "\ufeff" + clean, "blank first line": "\n  " + clean,
	} {
		if got := Clean(saved); got != clean || Check(got) != nil {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestCheck(t *testing.T) {
	for part, says := range map[string]string{
		"#!/bin/sh": "", "#cloud-config\npackages: [git]\n": "", "#cloud-config\n": "", "#cloud-boothook\ntrue": "",
		"## template: jinja\n#cloud-config\na: {{ v1.region }}": "", "#cloud-config-archive\n- type: x": "", "#cloud-config\n---\na: 1\na: 2": "", "#cloud-config\na: 1\n---\nb: 2": "one YAML document",
		"": "first line", "mount.sh": "not a path", "IyEvYmluL3No": "base64", Join([]string{"#!/bin/sh"}): "MIME document already",
		"#cloud-config\npackages:\n\t- git\n": "yaml: line 3", "#cloud-config\n- git\n": "YAML",
	} {
		err := Check(part)
		if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v, want %q", part, err, says)
		}
	}
}

func TestPartsStayTextWhateverTheyHold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"\n", "\n\n", "--", "\r", "é", "日本", "${x}", "Content-Type: text/plain\n", "\n--hpc-", " ", "=\n", "\x00"}
	for range 500 {
		var parts []string
		for range 1 + random.IntN(3) {
			part := []string{"#!/bin/sh", "#cloud-config"}[random.IntN(2)]
			for range random.IntN(8) {
				part += pieces[random.IntN(len(pieces))]
			}
			parts = append(parts, part)
		}
		// A part may even hold a whole document, boundaries and all.
		parts = append(parts, "#!/bin/sh\n"+Join(parts))
		document := Join(parts)
		if got := Split(document); !slices.Equal(got, parts) || !IsMultipart(document) {
			t.Fatalf("%q comes back as %q", parts, got)
		}
	}
}

func TestSplitKeepsWhatItCannotTakeApart(t *testing.T) {
	cut := strings.TrimSuffix(Join([]string{"#!/bin/sh\ntrue\n"}), "--\n")
	for _, document := range []string{"#!/bin/sh\ntrue\n", cut[:len(cut)-4]} {
		if got := Split(document); !slices.Equal(got, []string{document}) {
			t.Errorf("%q gives %q", document, got)
		}
	}
}
