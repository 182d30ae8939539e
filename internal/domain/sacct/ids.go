package sacct

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// numberNotID matches what a spreadsheet makes of an id, and sacct never writes: 1.23E+07, 1.000 and 12.345.678.
	numberNotID = regexp.MustCompile(`^\d+(?:(?:[.,]\d+)?[eE]\+?\d+|\.0\d+|(?:\.\d{3}){2,})$`)
	// numberOrStep matches the ids that can be either, such as 7.0 and 1.234.
	numberOrStep = regexp.MustCompile(`^(?:\d+\.0|\d{1,3}\.\d{3})$`)
)

const saveIDsAsText = "save the column as text, or use sacct's own file"

// steps tells job steps from job ids that were saved as numbers. A step's job is in the export too.
type steps struct {
	lastJob string
	// unproven holds the first doubtful step of each job that was not the row before it.
	unproven map[string]stepRow
}

type stepRow struct {
	id   string
	line int
}

func (s *steps) isStep(id string, line int) (bool, error) {
	if strings.ContainsAny(id, ".eE") && numberNotID.MatchString(id) {
		return false, fmt.Errorf("JobID is %.60q, which a spreadsheet has rewritten as a number: %s", id, saveIDsAsText)
	}
	job, _, isStep := strings.Cut(id, ".")
	if !isStep {
		s.lastJob = id
		return false, nil
	}
	if _, seen := s.unproven[job]; !seen && job != s.lastJob && len(s.unproven) < MaxJobs && numberOrStep.MatchString(id) {
		id = strings.Clone(id)
		s.unproven[id[:len(job)]] = stepRow{id, line}
	}
	return true, nil
}

// checkJobs refuses the first doubtful step whose job is missing.
func (s *steps) checkJobs(jobs []Job) error {
	for i := range jobs {
		delete(s.unproven, jobs[i].ID)
	}
	var first stepRow
	for _, row := range s.unproven {
		if first.line == 0 || row.line < first.line {
			first = row
		}
	}
	if first.line == 0 {
		return nil
	}
	return atLine(first.line, fmt.Errorf("JobID is %.60q, but no job has such a step, so it seems to be an id that was saved as a number: %s",
		first.id, saveIDsAsText))
}
