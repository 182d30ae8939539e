package awssim

import "cmp"

// GroupState is one state that a group held.
type GroupState struct {
	Group
	// MarketType and ReservationID are what its template said at the time.
	MarketType    string
	ReservationID string
}

// CanLaunchOnDemand reports whether PCS could have started On-Demand instances in this state.
func (s GroupState) CanLaunchOnDemand() bool {
	return s.PurchaseOption == OnDemand && s.Scaling.Max > 0
}

func (a *Account) record(g *Group) {
	// A lower maximum terminates the surplus for good.
	a.extraInstances[g.ID] = min(a.extraInstances[g.ID], g.Scaling.Max)
	data := a.templateOf(g)
	a.history = append(a.history, GroupState{Group: clone(*g), MarketType: data[marketField], ReservationID: data[reservationField]})
}

// GroupHistory returns every state that any group has held, oldest first:
// one for each create, update, change of tags and outside edit.
func (a *Account) GroupHistory() []GroupState {
	defer a.lock()()
	return clone(a.history)
}

// AddCluster adds an ACTIVE cluster: MEDIUM, on Slurm 25.11 and in SubnetA, unless edits say otherwise.
func (a *Account) AddCluster(name string, edits ...func(*Cluster)) Cluster {
	defer a.lock()()
	c := &Cluster{
		Resource:   a.newResource(nil, "cluster", name, Tags{}),
		Scheduler:  Scheduler{Type: "SLURM", Version: "25.11"},
		Size:       "MEDIUM",
		Networking: Networking{SubnetIDs: []string{SubnetA}, SecurityGroupIDs: []string{SecurityGroup}},
	}
	for _, edit := range edits {
		edit(c)
	}
	c.fillDefaults()
	a.clusters = append(a.clusters, c)
	return clone(*c)
}

// Cluster finds a cluster by name or id.
func (a *Account) Cluster(identifier string) (Cluster, bool) {
	return find(a.Clusters(), func(c Cluster) bool { return c.is(identifier) })
}

// Clusters lists the clusters.
func (a *Account) Clusters() []Cluster {
	defer a.lock()()
	return copies(a.clusters)
}

// EditCluster changes a cluster.
func (a *Account) EditCluster(identifier string, edit func(*Cluster)) {
	defer a.lock()()
	c := must(a.cluster(identifier))
	c.Tags = c.Tags.copy()
	edit(c)
	c.fillDefaults()
}

// RemoveCluster removes a cluster with its groups and queues.
func (a *Account) RemoveCluster(identifier string) {
	defer a.lock()()
	a.dropCluster(must(a.cluster(identifier)))
}

// AddGroup adds an ACTIVE group: up to 4 On-Demand hpc7a.96xlarge in SubnetA,
// on version 3 of BaseTemplate, unless edits say otherwise.
func (a *Account) AddGroup(cluster, name string, edits ...func(*Group)) Group {
	defer a.lock()()
	g := &Group{
		Resource:           a.newResource(must(a.cluster(cluster)), "computenodegroup", name, Tags{}),
		InstanceTypes:      InstanceTypes{"hpc7a.96xlarge"},
		SubnetIDs:          []string{SubnetA},
		Template:           &TemplateRef{ID: BaseTemplate, Version: "3"},
		InstanceProfileARN: NodeProfile,
		Scaling:            Scaling{Max: 4},
		PurchaseOption:     OnDemand,
	}
	for _, edit := range edits {
		edit(g)
	}
	a.groups = append(a.groups, g)
	a.record(g)
	return clone(*g)
}

// ManagedTemplate is an edit that has PCS manage a group's launch template.
func ManagedTemplate(g *Group) {
	g.Template, g.AMI = nil, cmp.Or(g.AMI, AMI)
	g.Unmodelled = Unmodelled{TemplateMode: ManagedMode, SecurityGroupIDs: []string{SecurityGroup}, SSHKeyName: "admin"}
}

// Group finds a group by name or id. One that lingers as DELETED is not found.
func (a *Account) Group(cluster, identifier string) (Group, bool) {
	return find(a.Groups(cluster), func(g Group) bool { return g.is(identifier) })
}

// Groups lists a cluster's groups. An absent cluster has none.
func (a *Account) Groups(cluster string) []Group {
	defer a.lock()()
	c, err := a.cluster(cluster)
	if err != nil {
		return nil
	}
	return copies(a.groupsOf(c))
}

// EditGroup changes a group.
func (a *Account) EditGroup(cluster, identifier string, edit func(*Group)) {
	defer a.lock()()
	g := must(a.group(must(a.cluster(cluster)), identifier))
	g.Tags = g.Tags.copy()
	edit(g)
	a.record(g)
}

// RemoveGroup removes a group, and takes it out of its queues.
func (a *Account) RemoveGroup(cluster, identifier string) {
	defer a.lock()()
	g := must(a.group(must(a.cluster(cluster)), identifier))
	for _, q := range a.queues {
		q.GroupIDs = keep(q.GroupIDs, func(id string) bool { return id != g.ID })
	}
	a.dropGroup(g)
}

// AddQueue adds an ACTIVE queue of the groups with these names or ids.
func (a *Account) AddQueue(cluster, name string, groups ...string) Queue {
	defer a.lock()()
	c := must(a.cluster(cluster))
	q := &Queue{
		Resource: a.newResource(c, "queue", name, Tags{}),
		GroupIDs: each(groups, func(identifier string) string { return must(a.group(c, identifier)).ID }),
	}
	a.queues = append(a.queues, q)
	return clone(*q)
}

// Queue finds a queue by name or id.
func (a *Account) Queue(cluster, identifier string) (Queue, bool) {
	return find(a.Queues(cluster), func(q Queue) bool { return q.is(identifier) })
}

// Queues lists a cluster's queues. An absent cluster has none.
func (a *Account) Queues(cluster string) []Queue {
	defer a.lock()()
	c, err := a.cluster(cluster)
	if err != nil {
		return nil
	}
	return copies(a.queuesOf(c))
}

// EditQueue changes a queue.
func (a *Account) EditQueue(cluster, identifier string, edit func(*Queue)) {
	defer a.lock()()
	q := a.mustQueue(cluster, identifier)
	q.Tags = q.Tags.copy()
	edit(q)
}

// RemoveQueue removes a queue.
func (a *Account) RemoveQueue(cluster, identifier string) {
	defer a.lock()()
	a.dropQueue(a.mustQueue(cluster, identifier))
}

// DeletedQueues lists the queues that were deleted. Their PendingJobs were lost.
func (a *Account) DeletedQueues() []Queue {
	defer a.lock()()
	return clone(a.deletedQueues)
}

func (a *Account) mustQueue(cluster, identifier string) *Queue {
	_, q, err := a.queue(address{Cluster: cluster, Queue: identifier})
	return must(q, err)
}

func copies[T any](stored []*T) []T {
	return each(stored, func(item *T) T { return clone(*item) })
}
