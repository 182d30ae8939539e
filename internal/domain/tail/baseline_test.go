package tail

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
)

// rows joins what a function makes of each number below count.
func rows(count int, makeRow func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(makeRow(i))
	}
	return text.String()
}

func listed(t *testing.T, instanceType string) Node {
	t.Helper()
	spec, found := hardware.Catalog(nil).Lookup(instanceType)
	if !found {
		t.Fatalf("the table lacks %s", instanceType)
	}
	return NodeOf(spec)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.1500s", part, text)
		}
	}
}

func wantFindings(t *testing.T, a *Analysis, ids string, parts ...string) {
	t.Helper()
	if got := findingIDs(a); got != ids {
		t.Fatalf("findings = %q, want %q", got, ids)
	}
	wantText(t, fmt.Sprint(a.Findings("jobs.txt")), parts...)
}

func wantNoAdvice(t *testing.T, a *Analysis) {
	t.Helper()
	report, err := a.Report("jobs.txt")
	if err != nil {
		t.Fatal(err)
	}
	r := a.Recommendation
	if !a.Options[0].Recommended || r.TryConsolidation || strings.Contains(r.Summary, "%") || strings.Contains(report, "would save") {
		t.Errorf("it advises: %s", r.Summary)
	}
	wantText(t, report, "<h1>No advice")
}

func eachAlone() string {
	return daily(heading+rows(8, func(i int) string { return row(i+1, 0, 10*hour, "12:00:00", 1, fmt.Sprintf("gpu%d", i)) }), 7)
}

func TestJobsAloneOnTheirNodesArePacked(t *testing.T) {
	a := analyze(t, eachAlone(), Setup{Node: gpuNode, IdleSeconds: 600, Candidates: Candidates{IdleSeconds: []int64{}}})
	wantFindings(t, a, "")
	near(t, "baseline", a.Options[0].NodeHours, 7*8*(10+1.0/6))
	near(t, "saving", option(t, a, RemedyPack).SavingPercent, 87.5)
	wantText(t, a.Recommendation.Summary, "Pack jobs onto shared nodes: an estimated 88% less", "OverSubscribe=EXCLUSIVE", "LLN=YES")
	wantText(t, fmt.Sprint(a.Notes), "does not prove their size")
}

func TestAnExclusiveQueueIsSeenThroughRequests(t *testing.T) {
	whole := strings.ReplaceAll(eachAlone(), "cpu=4,gres/gpu=1", "cpu=96,gres/gpu=8")
	a := analyze(t, whole, Setup{Node: gpuNode})
	wantText(t, a.Recommendation.Summary+fmt.Sprint(a.Notes), "Keep today's set-up", "export ReqTRES")
	if got := a.Recommendation.Groups[0].MaxCount; got != 8 {
		t.Errorf("today's set-up is kept on %d nodes", got)
	}

	a = analyze(t, strings.NewReplacer("AllocTRES", "ReqTRES|AllocTRES", "cpu=96", "cpu=4,gres/gpu=1|cpu=96").Replace(whole), Setup{Node: gpuNode})
	near(t, "saving", option(t, a, RemedyPack).SavingPercent, 87.5)
	wantText(t, a.Recommendation.Summary, "only if they use no more than they ask for")
}

func TestJobsThatCountOnWholeNodesAreNotPacked(t *testing.T) {
	for name, sizes := range map[string]string{
		"several nodes, and no count of tasks": "cpu=2,gres/gpu=2|cpu=192,gres/gpu=16|a%[1]d,b%[1]d",
		"none of the node's GPUs":              "cpu=1|cpu=96,gres/gpu=8|a%[1]d",
	} {
		export := "JobID|Start|End|ReqTRES|AllocTRES|NodeList\n" +
			rows(8, func(i int) string {
				return fmt.Sprintf("%d|%d|%d|", i+1, epoch, epoch+hour) + fmt.Sprintf(sizes, i) + "\n"
			})
		if summary := analyze(t, export, Setup{Node: gpuNode}).Recommendation.Summary; !strings.HasPrefix(summary, "Keep today's") {
			t.Errorf("%s: %s", name, summary)
		}
	}
}

func TestAnHourTakenOffIsNoted(t *testing.T) {
	const export = "JobID|Start|End|Elapsed|NCPUS|NodeList\n1|2026-03-08T01:00:00|2026-03-08T04:00:00|02:00:00|1|a\n"
	wantText(t, fmt.Sprint(analyze(t, export, Setup{Node: gpuNode}).Notes), "1 job(s) ran an hour less")
}

func TestFixedHosts(t *testing.T) {
	day := heading + row(1, 0, hour, "60", 8, "onprem-1") + row(2, 1800, 10*hour, "600", 1, "cloud-1")
	named := Setup{Node: gpuNode, IdleSeconds: 600, FixedHosts: []string{"onprem-1"}}
	near(t, "billed", analyze(t, day, named).BilledNodeHours, 10.2)
	wantFindings(t, analyze(t, daily(day, 4), Setup{Node: gpuNode, FixedNodes: 1}), "export-fixed-nodes", "were taken: cloud-1")

	// The long job now comes when the fixed node is idle.
	week := daily(heading+row(1, 0, hour, "60", 8, "onprem-1")+row(2, 2*hour, 10*hour, "600", 1, "cloud-1"), 7)
	a := analyze(t, week, named)
	wantFindings(t, a, "")
	wantText(t, a.Recommendation.Summary, "Fill the fixed nodes first: an estimated 100% less", "Add the fixed hosts to queue batch")
	if slices.ContainsFunc(a.Recommendation.Groups, func(g Group) bool { return g.MinCount > 0 }) {
		t.Errorf("groups %+v would launch nodes in place of the named ones", a.Recommendation.Groups)
	}

	named.FixedHosts = []string{"onprem1"}
	wantFindings(t, analyze(t, week, named), "export-fixed-nodes", "No job in jobs.txt ran on the fixed hosts")
}

func TestParallelClustersNamesNeedNoGuess(t *testing.T) {
	week := daily(heading+row(1, 0, hour, "60", 8, "q-st-a-1")+row(2, 0, 10*hour, "600", 8, "q-dy-a-1"), 7)
	a := analyze(t, week, Setup{Node: gpuNode, FixedNodes: 2})
	wantFindings(t, a, "")
	near(t, "billed", a.BilledNodeHours, 70)
}

func TestThreadsAreSeenInTheExport(t *testing.T) {
	sharing := func(jobs int) string {
		return heading + rows(12, func(i int) string {
			return fmt.Sprintf("%d|cpu|%d|%d|60|cpu=8|c%d\n", i+1, epoch, epoch+hour, i/jobs)
		})
	}
	half := listed(t, "c5.12xlarge")
	for jobs, cores := range map[int]int{12: 96, 6: 48} {
		a := analyze(t, sharing(jobs), Setup{Node: listed(t, "c5.24xlarge"), Candidates: Candidates{Nodes: []Node{half}}})
		wantFindings(t, a, "")
		if a.ReplayError != 0 || a.Setup.Node.Cores != cores || a.Setup.Candidates.Nodes[0].Cores != cores/2 {
			t.Errorf("%d jobs on a node: error %f with %+v", jobs, a.ReplayError, a.Setup)
		}
	}
	a := analyze(t, sharing(12), Setup{Node: Node{Cores: 48}})
	wantFindings(t, a, "replay-uncalibrated", "100% above the recorded bill", "shared node c0 held more")
	wantNoAdvice(t, a)
}

func TestFailedLaunchesAreNotWork(t *testing.T) {
	const columns = "JobID|State|Start|End|NCPUS|NodeList\n"
	run := func(id int, state string, start, seconds int64, nodes string) string {
		return fmt.Sprintf("%d|%s|%d|%d|96|%s\n", id, state, epoch+start, epoch+start+seconds, nodes)
	}
	failed := rows(3, func(i int) string { return run(1, "NODE_FAIL", int64(i)*hour, 1800, "n[1-16]") })
	work := run(2, "NODE_FAIL", 4*hour, hour, "n1") + run(3, "COMPLETED", 5*hour, 1800, "n1") + run(4, "NODE_FAIL", 0, 1800, "home")
	setup := Setup{Node: Node{Cores: 96, HourlyPrice: 2}, FixedHosts: []string{"home"}, LaunchTimeoutSeconds: DefaultLaunchTimeoutSeconds}

	a := analyze(t, columns+failed+work, setup)
	if want := (FailedLaunches{Count: 3, Jobs: 1, NodeHours: 24}); a.FailedLaunches != want || a.Ran != 3 {
		t.Errorf("%d jobs ran, and failed launches = %+v", a.Ran, a.FailedLaunches)
	}
	if got := a.Recommendation.Groups[0].MaxCount; got != 16 {
		t.Errorf("the job that never launched does not fit a maximum of %d", got)
	}
	near(t, "core-hours", a.UsedCoreHours, 2*96)
	near(t, "billed", a.BilledNodeHours, 1.5)

	report, err := analyze(t, columns+failed, setup).Report("jobs.txt")
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, report, "3 launch(es) that failed", "24 node-hours</b> (cost 48)")

	setup.LaunchTimeoutSeconds = 1790
	wantText(t, fmt.Sprint(analyze(t, columns+failed+work, setup).Notes), "3 NODE_FAIL run(s) were just longer")

	setup.LaunchTimeoutSeconds = hour
	if got := analyze(t, columns+failed+work, setup).FailedLaunches; got.Count != 4 || got.Jobs != 2 {
		t.Errorf("with a longer timeout: %+v", got)
	}
}

func TestAzureSizesHaveMemoryAndGPUs(t *testing.T) {
	if got := listed(t, "Standard_ND96isr_H100_v5"); got.Cores != 96 || got.GPUs != 8 || got.MemoryMiB != 1900*1024 {
		t.Errorf("node = %+v", got)
	}
}

func TestARefusalPointsToTheFindingThatExplainsIt(t *testing.T) {
	sizeless := analyze(t, strings.ReplaceAll(eachAlone(), "cpu=4,", ""), Setup{Node: gpuNode})
	wantFindings(t, sizeless, "export-resources replay-uncalibrated", "The likely cause is that of export-resources")
	wantNoAdvice(t, sizeless)
}

func TestOneJobIsTooLittle(t *testing.T) {
	a := analyze(t, heading+row(1, 0, hour, "60", 1, "a"), Setup{Node: gpuNode})
	wantFindings(t, a, "export-too-small", "too little")
	wantNoAdvice(t, a)
}

func TestAMixedExportIsToldHowToSplit(t *testing.T) {
	mixed := stragglers("30:00") + rows(8, func(i int) string { return row(100+i, 0, 10*hour, "600", 1, fmt.Sprintf("one%d", i)) })
	const lines = `hosts = ["gpu[0-3]"] # held up to 32 CPUs, 8 GPUs and 0 MiB` + "\n" + `  hosts = ["one[0-7]"] # held up to 4 CPUs, 1 GPUs`
	a := analyze(t, mixed, Setup{Node: gpuNode})
	wantFindings(t, a, "replay-uncalibrated", lines)
	wantNoAdvice(t, a)
	wantFindings(t, analyze(t, mixed+row(200, 11*hour, hour, "60", 8, "gpu0"), Setup{Node: Node{Cores: 12, GPUs: 1}}), "export-node-size", lines)

	small := Setup{Node: Node{Cores: 12, GPUs: 1}, Hosts: strings.Fields("one0 one1 one2 one3 one4 one5 one6 one7")}
	a = analyze(t, mixed, small)
	wantFindings(t, a, "")
	near(t, "billed for the small nodes", a.BilledNodeHours, 80)

	spanning := analyze(t, heading+row(1, 0, hour, "60", 2, "one0,gpu0"), small)
	near(t, "core-hours of a job with half its nodes among the hosts", spanning.UsedCoreHours, 4)
	if _, err := Analyze(t.Context(), readExport(t, stragglers("30:00")), small); !errors.Is(err, ErrHosts) || !strings.Contains(err.Error(), "gpu[0-3]") {
		t.Errorf("unknown hosts: %v", err)
	}
}

func TestTheRecommendationFitsItsPlatform(t *testing.T) {
	shape := func(jobs string, setup Setup) string {
		setup.Node = gpuNode
		var queues []string
		for _, queue := range analyze(t, jobs, setup).Recommendation.Queues {
			queues = append(queues, queue.Name+fmt.Sprint(queue.Groups))
		}
		return strings.Join(queues, " ")
	}
	plain := strings.ReplaceAll(stragglers("30:00"), "|gpu", "|q-dy-")
	wide := plain + row(50, 20*hour, 600, "12:00:00", 8, "q-dy-0")
	busyFixed := plain + row(0, -1, 11*hour, "12:00:00", 8, "q-st-1")
	for _, test := range []struct {
		jobs  string
		setup Setup
		want  string
	}{
		{busyFixed, Setup{Platform: slurmpolicy.PCS, FixedNodes: 1}, "short[fixed short] long[fixed long-small long]"},
		{busyFixed, Setup{Platform: slurmpolicy.ParallelCluster, FixedNodes: 1}, "short[short] long[fixed long-small long]"},
		{busyFixed, Setup{Platform: slurmpolicy.CycleCloud, FixedNodes: 1}, "short[short] long[fixed long]"},
		{plain, Setup{Platform: slurmpolicy.CycleCloud}, "short[short] long[long-small]"},
		{wide, Setup{Platform: slurmpolicy.CycleCloud}, "short[short] long[long]"},
	} {
		if got := shape(test.jobs, test.setup); got != test.want {
			t.Errorf("%s with %d fixed: %s, want %s", test.setup.Platform, test.setup.FixedNodes, got, test.want)
		}
	}
}

func TestJobsWithGPUsThatTheNodeLacksAreNeitherPackedNorPutOnSmallerNodes(t *testing.T) {
	cpusOnly := Setup{Node: Node{Cores: 96}}
	wantNoAdvice(t, analyze(t, eachAlone(), cpusOnly))

	a := analyze(t, daily(heading+row(1, 0, 10*hour, "12:00:00", 1, "gpu1"), 14), cpusOnly)
	wantFindings(t, a, "export-node-size")
	wantText(t, a.Recommendation.Summary, "Keep today's set-up")
}

func TestJobsOfUnknownSizeAreNotPutOnSmallerNodes(t *testing.T) {
	fortnight := daily(heading+row(1, 0, 10*hour, "12:00:00", 1, "gpu1"), 14)
	wantText(t, analyze(t, fortnight, Setup{Node: gpuNode}).Recommendation.Summary, "1-GPU, 12-core nodes")

	a := analyze(t, strings.ReplaceAll(fortnight, ",gres/gpu=1", ""), Setup{Node: gpuNode})
	wantFindings(t, a, "export-resources")
	wantText(t, a.Recommendation.Summary+fmt.Sprint(a.Notes), "Keep today's set-up", "Smaller nodes are not recommended")
}

func TestStaticNodesThatCountAsElasticAreNamed(t *testing.T) {
	week := daily(heading+row(1, 0, hour, "60", 8, "q-st-a-[1-2]")+row(2, 0, 10*hour, "600", 8, "q-dy-a-1"), 7)
	wantFindings(t, analyze(t, week, Setup{Node: gpuNode}), "export-fixed-nodes", "q-st-a-[1-2] are ParallelCluster's static nodes")
	wantFindings(t, analyze(t, week, Setup{Node: gpuNode, FixedHosts: []string{"q-st-a-1", "q-st-a-2"}}), "")
}

func TestJobsOnFixedNodesAloneAreNoSignOfAnExclusiveQueue(t *testing.T) {
	if a := analyze(t, stragglers("30"), Setup{Node: gpuNode, FixedNodes: 4}); a.WholeNodes {
		t.Errorf("notes: %q", a.Notes)
	}
}

func TestThreadsAreNotedWhereThePlatformTurnsThemOff(t *testing.T) {
	export := heading + fmt.Sprintf("1|cpu|%d|%d|60|cpu=96|c1\n", epoch, epoch+hour)
	for platform, want := range map[slurmpolicy.Platform]bool{slurmpolicy.PCS: true, slurmpolicy.ParallelCluster: false} {
		notes := fmt.Sprint(analyze(t, export, Setup{Node: listed(t, "c5.24xlarge"), Platform: platform}).Notes)
		if strings.Contains(notes, "PCS turns threads off") != want {
			t.Errorf("%s: %s", platform, notes)
		}
	}
}
