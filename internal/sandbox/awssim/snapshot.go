package awssim

import "time"

// Snapshot is what clients can have changed in an account, and the time. It can be kept as JSON.
type Snapshot struct {
	Now          time.Time      `json:"now"`
	Serial       int            `json:"serial"`
	Clusters     []*Cluster     `json:"clusters"`
	Groups       []*Group       `json:"groups"`
	Queues       []*Queue       `json:"queues"`
	Templates    []*Template    `json:"templates"`
	Reservations []*Reservation `json:"reservations"`
}

// Snapshot copies the account. Take it at rest: it leaves out state changes that are under way.
func (a *Account) Snapshot() Snapshot {
	defer a.lock()()
	return clone(Snapshot{
		Now: a.timestamp(), Serial: a.serial,
		Clusters: a.clusters, Groups: a.groups, Queues: a.queues, Templates: a.templates, Reservations: a.reservations,
	})
}

// Restore puts the account and the clock back to a snapshot, which may be another account's.
func (a *Account) Restore(snapshot Snapshot) {
	defer a.lock()()
	s := clone(snapshot)
	a.core.Clock.Set(s.Now)
	a.serial, a.history, a.transitions = s.Serial, nil, nil
	a.clusters, a.groups, a.queues, a.templates, a.reservations = s.Clusters, s.Groups, s.Queues, s.Templates, s.Reservations
}
