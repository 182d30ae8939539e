package awssim

import (
	"fmt"
	"slices"
	"time"
)

// Pace says how long CREATING, UPDATING and DELETING last: until both parts are used up.
type Pace struct {
	// Reads is how many Get or List replies show the state. A call that is
	// refused for a conflict or a quota counts as a read of everything.
	Reads int
	// Duration is in real time, whatever the sandbox's clock says.
	Duration time.Duration
}

// outcome is a forced end of an operation.
type outcome struct {
	failure *ErrorInfo
	stuck   bool
}

type transition struct {
	outcome
	id        string
	readsLeft int
	notBefore time.Time
	finish    func()
}

// SetPace sets the length of later state changes. The default is one read.
func (a *Account) SetPace(pace Pace) {
	defer a.lock()()
	a.pace = pace
}

// FailNext has the next accepted call of a PCS operation, such as
// "CreateComputeNodeGroup", end in its *_FAILED status with this errorInfo.
func (a *Account) FailNext(operation, code, message string) {
	a.force(operation, outcome{failure: &ErrorInfo{Code: code, Message: message}})
}

// StallNext keeps the next accepted call of a PCS operation in its transitional status until Release.
func (a *Account) StallNext(operation string) { a.force(operation, outcome{stuck: true}) }

// Release ends every state change that is under way, stalled or not.
func (a *Account) Release() {
	defer a.lock()()
	for _, t := range a.transitions {
		t.stuck, t.readsLeft, t.notBefore = false, 0, time.Time{}
	}
	a.finishDue()
}

func (a *Account) force(operation string, forced outcome) {
	if err := checkSlowOperation(operation); err != nil {
		panic(err)
	}
	defer a.lock()()
	a.forced[operation] = append(a.forced[operation], forced)
}

func checkSlowOperation(operation string) error {
	if _, known := pcsOperations[operation]; !known || !isWrite(operation) || operation == "TagResource" || operation == "UntagResource" {
		return fmt.Errorf("%q is not one of PCS's Create, Update or Delete operations", operation)
	}
	return nil
}

func (a *Account) beginCreate(operation string, r *Resource) {
	a.begin(operation, r, Creating, CreateFailed, func(bool) {})
}

// beginUpdate calls apply at the moment when the new values start to show.
func (a *Account) beginUpdate(operation string, r *Resource, apply func()) {
	forced := a.forced[operation]
	rolledBack := len(forced) > 0 && forced[0].failure != nil && !a.plays(FailedUpdateKeepsValues)
	late := a.plays(UpdatesShowLate)
	a.begin(operation, r, Updating, UpdateFailed, func(bool) {
		if late && !rolledBack {
			apply()
		}
	})
	if !late && !rolledBack {
		apply()
	}
}

func (a *Account) beginDelete(operation string, r *Resource, remove func()) {
	a.begin(operation, r, Deleting, DeleteFailed, func(succeeded bool) {
		if succeeded {
			remove()
		}
	})
}

func (a *Account) begin(operation string, r *Resource, during, failed Status, done func(succeeded bool)) {
	t := &transition{id: r.ID, readsLeft: a.pace.Reads, notBefore: time.Now().Add(a.pace.Duration)}
	if forced := a.forced[operation]; len(forced) > 0 {
		t.outcome, a.forced[operation] = forced[0], forced[1:]
	}
	t.finish = func() {
		r.Status, r.ModifiedAt = Active, a.timestamp()
		if t.failure != nil {
			r.Status, r.ErrorInfo = failed, []ErrorInfo{*t.failure}
		}
		done(t.failure == nil)
	}
	r.Status, r.ErrorInfo, r.ModifiedAt = during, nil, a.timestamp()
	a.transitions = append(a.transitions, t)
}

func (a *Account) observe(r *Resource) {
	for _, t := range a.transitions {
		if t.id == r.ID {
			t.readsLeft--
		}
	}
}

// letTimePass lets a client that retries without reading get through in the end.
func (a *Account) letTimePass() {
	for _, t := range a.transitions {
		t.readsLeft--
	}
}

func (a *Account) finishDue() {
	a.transitions = slices.DeleteFunc(a.transitions, func(t *transition) bool {
		due := !t.stuck && t.readsLeft <= 0 && !time.Now().Before(t.notBefore)
		if due {
			t.finish()
		}
		return due
	})
}

func (a *Account) timestamp() time.Time { return a.core.Clock.Now().Truncate(time.Second) }

// requireStatus gives the conflict that an operation meets in any other status.
func requireStatus(r *Resource, allowed ...Status) error {
	if slices.Contains(allowed, r.Status) {
		return nil
	}
	return conflict(r, "The %s %s is %s.", r.kind(), r.Name, r.Status)
}

func requireSettled(r *Resource) error {
	return requireStatus(r, Active, Suspended, CreateFailed, UpdateFailed, DeleteFailed)
}

// newResource starts a cluster, or with a parent one of its children.
func (a *Account) newResource(parent *Cluster, kind, name string, tags Tags) Resource {
	r := Resource{
		ID: fmt.Sprintf("pcs_%010d", a.nextSerial()), Name: name, Status: Active,
		CreatedAt: a.timestamp(), ModifiedAt: a.timestamp(), Tags: tags,
	}
	if parent == nil {
		r.ARN = fmt.Sprintf("arn:aws:pcs:%s:%s:%s/%s", Region, AccountID, kind, r.ID)
	} else {
		r.ARN, r.ClusterID = parent.ARN+"/"+kind+"/"+r.ID, parent.ID
	}
	return r
}
