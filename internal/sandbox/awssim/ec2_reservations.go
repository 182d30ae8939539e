package awssim

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// SizeTag holds the size of a block that has not started, and so reports 0 instances.
const SizeTag = "aws:ec2capacityreservation:incrementalRequestedQuantity"

// ExpiredRetention is how long an ended reservation stays visible. AWS does not document its own figure.
const ExpiredRetention = 7 * 24 * time.Hour

const (
	statePaymentPending = "payment-pending"
	stateScheduled      = "scheduled"
	stateActive         = "active"
	stateExpired        = "expired"
	stateGone           = "not found"
)

var reservationPattern = regexp.MustCompile(`^cr-[0-9a-f]{8,17}$`)

// Reservation is a Capacity Block, or an ordinary reservation. Its state follows the sandbox's clock.
type Reservation struct {
	ID           string    `json:"id"`
	InstanceType string    `json:"instance_type"`
	Zone         string    `json:"zone"`
	Count        int       `json:"count"`
	Start        time.Time `json:"start"`
	// End is zero for a reservation that never ends. Move it to extend a block.
	End time.Time `json:"end,omitzero"`
	// PaidAt ends the state payment-pending.
	PaidAt time.Time `json:"paid_at,omitzero"`
	// State, such as payment-failed or cancelled, overrides the clock.
	State         string `json:"state,omitempty"`
	Ordinary      bool   `json:"ordinary,omitempty"`
	Interruptible bool   `json:"interruptible,omitempty"`
	UltraServer   bool   `json:"ultraserver,omitempty"`
	// HideSize leaves SizeTag out, as a block shared by another account might.
	HideSize bool `json:"hide_size,omitempty"`
	Tags     Tags `json:"tags,omitempty"`
}

// AddReservation adds a reservation, or replaces the one with that id. Left empty, it is a block
// of 16 p5.48xlarge in ZoneA that starts now and lasts 14 days.
func (a *Account) AddReservation(r Reservation) Reservation {
	defer a.lock()()
	r = clone(r)
	r.ID = cmp.Or(r.ID, a.newEC2ID("cr"))
	r.InstanceType, r.Zone, r.Count = cmp.Or(r.InstanceType, "p5.48xlarge"), cmp.Or(r.Zone, ZoneA), cmp.Or(r.Count, 16)
	if r.Start.IsZero() {
		r.Start = a.timestamp()
	}
	if r.End.IsZero() && !r.Ordinary {
		r.End = r.Start.AddDate(0, 0, 14)
	}
	a.dropReservation(r.ID)
	a.reservations = append(a.reservations, &r)
	return clone(r)
}

// Reservations lists the reservations, also those that EC2 no longer shows.
func (a *Account) Reservations() []Reservation {
	defer a.lock()()
	return copies(a.reservations)
}

// Reservation returns one reservation.
func (a *Account) Reservation(id string) Reservation {
	defer a.lock()()
	return clone(*a.mustReservation(id))
}

// EditReservation changes a reservation.
func (a *Account) EditReservation(id string, edit func(*Reservation)) {
	defer a.lock()()
	edit(a.mustReservation(id))
}

// RemoveReservation has EC2 forget a reservation.
func (a *Account) RemoveReservation(id string) {
	defer a.lock()()
	a.dropReservation(id)
}

func (a *Account) dropReservation(id string) {
	a.reservations = keep(a.reservations, func(r *Reservation) bool { return r.ID != id })
}

func (a *Account) reservation(id string) (*Reservation, bool) {
	return find(a.reservations, func(r *Reservation) bool { return r.ID == id })
}

func (a *Account) mustReservation(id string) *Reservation {
	r, ok := a.reservation(id)
	if !ok {
		panic("sandbox: there is no reservation " + id)
	}
	return r
}

func (a *Account) stateOf(r *Reservation) string {
	now := a.core.Clock.Now()
	switch {
	case r.State != "":
		return r.State
	case now.Before(r.PaidAt):
		return statePaymentPending
	case now.Before(r.Start):
		return stateScheduled
	case r.End.IsZero() || now.Before(r.End):
		return stateActive
	case now.Before(r.End.Add(ExpiredRetention)) && !a.plays(ExpiredReservationsVanish):
		return stateExpired
	default:
		return stateGone
	}
}

func (a *Account) visibleReservations() []*Reservation {
	return keep(a.reservations, func(r *Reservation) bool { return a.stateOf(r) != stateGone })
}

func (r *Reservation) blockID() string {
	if r.Ordinary {
		return ""
	}
	return "cb" + strings.TrimPrefix(r.ID, "cr")
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

type reservationItem struct {
	ID            string `xml:"capacityReservationId"`
	ARN           string `xml:"capacityReservationArn"`
	BlockID       string `xml:"capacityBlockId,omitempty"`
	Owner         string `xml:"ownerId"`
	Type          string `xml:"reservationType"`
	State         string `xml:"state"`
	InstanceType  string `xml:"instanceType"`
	Platform      string `xml:"instancePlatform"`
	Tenancy       string `xml:"tenancy"`
	MatchCriteria string `xml:"instanceMatchCriteria"`
	Interruptible bool   `xml:"interruptible"`
	Zone          string `xml:"availabilityZone"`
	ZoneID        string `xml:"availabilityZoneId"`
	Total         int    `xml:"totalInstanceCount"`
	Available     int    `xml:"availableInstanceCount"`
	Start         string `xml:"startDate"`
	End           string `xml:"endDate,omitempty"`
	EndType       string `xml:"endDateType"`
	Tags          Tags   `xml:"tagSet"`
}

// EC2 has no filter on the reservation type.
func (r reservationItem) attributes() attributes {
	return attributes{
		"instance-type": {r.InstanceType}, "state": {r.State}, "owner-id": {r.Owner}, "tenancy": {r.Tenancy},
		"availability-zone": {r.Zone}, "availability-zone-id": {r.ZoneID}, "instance-platform": {r.Platform},
		"start-date": {r.Start}, "end-date": {r.End}, "end-date-type": {r.EndType}, "instance-match-criteria": {r.MatchCriteria},
	}.withTags(r.Tags)
}

func (a *Account) reservationItem(r *Reservation) reservationItem {
	item := reservationItem{
		ID: r.ID, ARN: ec2ARN("capacity-reservation", r.ID), BlockID: r.blockID(), Owner: AccountID,
		Type: "capacity-block", State: a.stateOf(r), InstanceType: r.InstanceType,
		Platform: "Linux/UNIX", Tenancy: "default", MatchCriteria: "targeted", Interruptible: r.Interruptible,
		Zone: r.Zone, ZoneID: zoneID(r.Zone), Start: timeText(r.Start), End: timeText(r.End), EndType: "limited",
		Tags: r.Tags.copy(),
	}
	if item.State == stateActive {
		item.Total, item.Available = r.Count, r.Count
	}
	if r.End.IsZero() {
		item.EndType = "unlimited"
	}
	if r.Ordinary {
		item.Type = "default"
	} else if !r.HideSize {
		item.Tags[SizeTag] = strconv.Itoa(r.Count)
	}
	return item
}

type reservationList struct {
	Items     []reservationItem `xml:"capacityReservationSet>item"`
	NextToken string            `xml:"nextToken,omitempty"`
}

func (a *Account) describeReservations(in queryRequest) (out reservationList, err error) {
	ids := in.list("CapacityReservationId")
	for _, id := range ids {
		if !reservationPattern.MatchString(id) {
			return out, badRequest("InvalidCapacityReservationId.Malformed", "'%s' is not a capacity reservation id.", id)
		}
	}
	found, err := only(a.visibleReservations(), ids, func(r *Reservation) string { return r.ID }, "InvalidCapacityReservationId.NotFound")
	if err != nil {
		return out, err
	}
	out.Items, out.NextToken, err = describe(a, in, each(found, a.reservationItem), 1, 1000)
	return out, err
}

type blockItem struct {
	ID            string `xml:"capacityBlockId"`
	ReservationID string `xml:"capacityReservationIdSet>item"`
	Kind          string `xml:"ultraserverType"`
	State         string `xml:"state"`
	Zone          string `xml:"availabilityZone"`
	ZoneID        string `xml:"availabilityZoneId"`
	Start         string `xml:"startDate"`
	End           string `xml:"endDate"`
	Tags          Tags   `xml:"tagSet"`
}

func (b blockItem) attributes() attributes {
	return attributes{
		"capacity-block-id": {b.ID}, "ultraserver-type": {b.Kind}, "state": {b.State},
		"availability-zone": {b.Zone}, "start-date": {b.Start}, "end-date": {b.End},
	}.withTags(b.Tags)
}

type blockList struct {
	Items     []blockItem `xml:"capacityBlockSet>item"`
	NextToken string      `xml:"nextToken,omitempty"`
}

func (a *Account) describeBlocks(in queryRequest) (out blockList, err error) {
	blocks := keep(a.visibleReservations(), func(r *Reservation) bool { return !r.Ordinary })
	if blocks, err = only(blocks, in.list("CapacityBlockId"), (*Reservation).blockID, "InvalidCapacityBlockId.NotFound"); err != nil {
		return out, err
	}
	out.Items, out.NextToken, err = describe(a, in, each(blocks, func(r *Reservation) blockItem {
		kind := "instances"
		if r.UltraServer {
			kind = "ultraservers"
		}
		return blockItem{r.blockID(), r.ID, kind, a.stateOf(r), r.Zone, zoneID(r.Zone), timeText(r.Start), timeText(r.End), r.Tags}
	}), 1, 1000)
	return out, err
}
