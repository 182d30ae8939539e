package awssim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

type paceRequest struct {
	Reads    int    `json:"reads"`
	Duration string `json:"duration"`
}

type outcomeRequest struct {
	Operation string     `json:"operation"`
	Fail      *ErrorInfo `json:"fail"`
	Stall     bool       `json:"stall"`
}

type instancesRequest struct {
	Cluster string `json:"cluster"`
	Group   string `json:"compute_node_group"`
	Count   int    `json:"count"`
}

type delayRequest struct {
	ID       string `json:"id"`
	Duration string `json:"duration"`
}

type expiryRequest struct {
	AccessKeys []string `json:"access_keys"`
}

func (a *Account) addControlRoutes() {
	sim.Control(a.core, http.MethodPost, "aws/instances", func(_ *http.Request, in instancesRequest) (map[string]int, error) {
		if _, exists := a.Group(in.Cluster, in.Group); !exists || in.Count < 1 {
			return nil, errors.New(`give a "cluster" and a "compute_node_group" that exist, and a "count" above 0`)
		}
		a.AddInstances(in.Cluster, in.Group, in.Count)
		return map[string]int{"running": a.RunningInstances(in.Cluster, in.Group)}, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/delays", func(_ *http.Request, in delayRequest) (delayRequest, error) {
		length, err := time.ParseDuration(in.Duration)
		if err != nil || in.ID == "" {
			return in, errors.New(`give an "id", and a "duration" such as "8s"`)
		}
		a.Delay(in.ID, length)
		return in, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/expire-credentials", func(_ *http.Request, in expiryRequest) (sim.None, error) {
		a.ExpireCredentials(in.AccessKeys...)
		return sim.None{}, nil
	})

	sim.Control(a.core, http.MethodGet, "aws/reservations", func(*http.Request, sim.None) ([]Reservation, error) {
		return a.Reservations(), nil
	})
	sim.Control(a.core, http.MethodPost, "aws/reservations", func(_ *http.Request, r Reservation) (Reservation, error) {
		return a.putReservation(r)
	})
	sim.Control(a.core, http.MethodPatch, "aws/reservations/{id}", a.patchReservation)
	sim.Control(a.core, http.MethodDelete, "aws/reservations/{id}", func(r *http.Request, _ sim.None) (Reservation, error) {
		reservation, err := a.namedReservation(r)
		a.RemoveReservation(reservation.ID)
		return reservation, err
	})

	sim.Control(a.core, http.MethodPost, "aws/subnets", func(_ *http.Request, s Subnet) (Subnet, error) {
		if err := checkZones(s.Zone); err != nil {
			return s, err
		}
		if !slices.Contains([]string{"", RouteNAT, RouteInternet, RouteTransit, RouteNone}, s.Route) {
			return s, errors.New(`"route" is nat, internet, transit or none`)
		}
		return a.AddSubnet(s), nil
	})
	a.addLaunchRoutes()
	sim.Control(a.core, http.MethodPost, "aws/instance-types", func(_ *http.Request, t InstanceType) (sim.None, error) {
		if t.Name == "" || t.Cores < 1 || t.VCPUs < t.Cores {
			return sim.None{}, errors.New(`an instance type needs a "name", "cores", and at least as many "vcpus"`)
		}
		if err := checkZones(t.Zones...); err != nil {
			return sim.None{}, err
		}
		a.AddInstanceType(t)
		return sim.None{}, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/instance-profiles", func(_ *http.Request, p InstanceProfile) (map[string]string, error) {
		if p.Name == "" {
			return nil, errors.New(`an instance profile needs a "name"`)
		}
		return map[string]string{"arn": a.AddInstanceProfile(p)}, nil
	})

	sim.Control(a.core, http.MethodPost, "aws/limits", a.changeLimits)
	sim.Control(a.core, http.MethodPost, "aws/pace", func(_ *http.Request, in paceRequest) (paceRequest, error) {
		duration, err := time.ParseDuration(cmp.Or(in.Duration, "0s"))
		if err == nil {
			a.SetPace(Pace{Reads: in.Reads, Duration: duration})
		}
		return in, err
	})
	sim.Control(a.core, http.MethodPost, "aws/outcomes", func(_ *http.Request, in outcomeRequest) (outcomeRequest, error) {
		if in.Fail == nil && !in.Stall {
			return in, errors.New(`give "fail", with a code and a message, or "stall"`)
		}
		if err := checkSlowOperation(in.Operation); err != nil {
			return in, err
		}
		a.force(in.Operation, outcome{failure: in.Fail, stuck: in.Stall})
		return in, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/release", func(*http.Request, sim.None) (sim.None, error) {
		a.Release()
		return sim.None{}, nil
	})
}

type quotaRequest struct {
	Code  string `json:"code"`
	VCPUs int    `json:"vcpus"`
}

// addLaunchRoutes lets a test describe what a node needs to boot and join.
func (a *Account) addLaunchRoutes() {
	sim.Control(a.core, http.MethodPost, "aws/images", func(_ *http.Request, in Image) (Image, error) { return a.AddImage(in), nil })
	sim.Control(a.core, http.MethodPost, "aws/security-groups", func(_ *http.Request, in SecurityGroupSpec) (SecurityGroupSpec, error) {
		if slices.ContainsFunc(slices.Concat(in.Inbound, in.Outbound), func(rule SecurityGroupRule) bool { return rule.Peer == "" }) {
			return in, errors.New(`each rule needs a "peer": "self", an id or an address range`)
		}
		return a.AddSecurityGroup(in), nil
	})
	sim.Control(a.core, http.MethodPost, "aws/vpc-endpoints", func(_ *http.Request, in VPCEndpoint) (VPCEndpoint, error) {
		a.AddVPCEndpoint(in)
		return in, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/placement-groups", func(_ *http.Request, in PlacementGroup) (PlacementGroup, error) {
		if in.Name == "" {
			return in, errors.New(`a placement group needs a "name"`)
		}
		a.AddPlacementGroup(in)
		return in, nil
	})
	sim.Control(a.core, http.MethodPost, "aws/vcpu-quotas", func(_ *http.Request, in quotaRequest) (quotaRequest, error) {
		if in.Code == "" || in.VCPUs < 0 {
			return in, errors.New(`give a "code", such as ` + StandardVCPUQuota + `, and "vcpus"`)
		}
		a.SetVCPUQuota(in.Code, in.VCPUs)
		return in, nil
	})
}

func (a *Account) changeLimits(_ *http.Request, in Limits) (Limits, error) {
	if min(in.Clusters, in.GroupsPerCluster, in.QueuesPerCluster, in.PageSize) < 0 {
		return in, errors.New("a limit cannot be negative")
	}
	defer a.lock()()
	a.limits = Limits{
		Clusters:         cmp.Or(in.Clusters, a.limits.Clusters),
		GroupsPerCluster: cmp.Or(in.GroupsPerCluster, a.limits.GroupsPerCluster),
		QueuesPerCluster: cmp.Or(in.QueuesPerCluster, a.limits.QueuesPerCluster),
		PageSize:         cmp.Or(in.PageSize, a.limits.PageSize),
	}
	return a.limits, nil
}

func (a *Account) namedReservation(r *http.Request) (Reservation, error) {
	id := r.PathValue("id")
	if reservation, ok := find(a.Reservations(), func(other Reservation) bool { return other.ID == id }); ok {
		return reservation, nil
	}
	return Reservation{}, fmt.Errorf("there is no reservation %q", id)
}

func (a *Account) patchReservation(r *http.Request, patch json.RawMessage) (Reservation, error) {
	reservation, err := a.namedReservation(r)
	if err != nil {
		return reservation, err
	}
	if err := sim.DecodeStrictly(patch, &reservation); err != nil {
		return reservation, err
	}
	reservation.ID = r.PathValue("id")
	return a.putReservation(reservation)
}

func (a *Account) putReservation(r Reservation) (Reservation, error) {
	switch {
	case r.ID != "" && !reservationPattern.MatchString(r.ID):
		return r, fmt.Errorf("%q is not a reservation id, such as %s", r.ID, ActiveBlock)
	case r.Count < 0:
		return r, errors.New(`"count" cannot be negative`)
	case !r.End.IsZero() && !r.End.After(cmp.Or(r.Start, a.timestamp())):
		return r, errors.New(`"end" must be after "start"`)
	}
	if err := checkZones(r.Zone); err != nil {
		return r, err
	}
	return a.AddReservation(r), nil
}

func checkZones(zones ...string) error {
	if i := slices.IndexFunc(zones, func(zone string) bool { return zone != "" && zoneID(zone) == "" }); i >= 0 {
		return fmt.Errorf("unknown zone %q: use %s, %s or %s", zones[i], ZoneA, ZoneB, ZoneC)
	}
	return nil
}
