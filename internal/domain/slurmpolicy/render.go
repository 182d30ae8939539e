package slurmpolicy

import (
	"embed"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

// marker is in every file. The installer knows its own by it, so it must never change.
const marker = "Written by hpc_slurm_policy"

//go:embed files
var sources embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"seconds": func(d time.Duration) int64 { return int64(d / time.Second) },
	"short":   walltime.Short,
	"luaMinutes": func(limit time.Duration) string {
		if limit == walltime.Unlimited {
			return "math.huge"
		}
		return strconv.FormatInt(int64(limit/time.Minute), 10)
	},
}).ParseFS(sources, "files/*"))

// Rendered is a policy as files and settings.
type Rendered struct {
	// Files are by base name. InstallScript holds them all.
	Files         map[string]string
	InstallScript string
	// Settings are for the cluster, and PartitionSettings for each class's partition.
	Settings          map[string]string
	PartitionSettings map[string]map[string]string
}

// site is where a platform keeps Slurm.
type site struct {
	SlurmBin, RouterPath, Where string
	routerSetting, routerPlugin string
}

func (p Policy) site() site {
	s := site{
		SlurmBin: "/usr/sbin", RouterPath: "/etc/slurm/job_submit.lua", Where: "the scheduler node",
		routerSetting: "JobSubmitPlugins", routerPlugin: "lua",
	}
	switch p.Platform {
	case PCS:
		release := "/aws/pcs/scheduler/slurm-" + p.SlurmVersion.String()
		s.SlurmBin, s.RouterPath, s.Where = "/opt"+release+"/bin", "/etc"+release+"/cli_filter.lua", "every login and compute node"
		s.routerSetting, s.routerPlugin = "CliFilterPlugins", "cli_filter/lua"
	case ParallelCluster:
		s.SlurmBin, s.RouterPath, s.Where = "/opt/slurm/bin", "/opt/slurm/etc/job_submit.lua", "the head node"
	case CycleCloud:
	}
	return s
}

type file struct{ Mode, Path, Text string }

// renderer is what the templates see.
type renderer struct {
	Policy
	site
	Marker        string
	MaxSourceLoad float64

	// Name, Description and Interval are those of the timer in hand.
	Name, Description string
	Interval          time.Duration

	Router     *file
	Timers     []string
	TimerFiles []file

	files map[string]string
	err   error
}

// AsksRole is set where the installer runs on many nodes, of which only one may run the timers.
func (r *renderer) AsksRole() bool { return r.Platform == PCS && len(r.Timers) > 0 }

// Render refuses a policy with a fault, so only checked words reach a script.
func (p Policy) Render() (Rendered, error) {
	if faults := p.Validate(); len(faults) > 0 {
		return Rendered{}, fmt.Errorf("%s: %s", faults[0].Path, faults[0].Detail)
	}
	r := &renderer{Policy: p, site: p.site(), Marker: marker, MaxSourceLoad: MaxSourceLoad, files: map[string]string{}}
	out := Rendered{Files: r.files, Settings: map[string]string{}, PartitionSettings: map[string]map[string]string{}}
	for _, class := range p.RuntimeClasses {
		out.PartitionSettings[class.Partition] = map[string]string{"MaxTime": walltime.Format(class.MaxTime)}
	}
	if len(p.RuntimeClasses) > 0 && p.canRoute() {
		r.Router = new(r.file("644", r.RouterPath, path.Base(r.RouterPath)+".tmpl"))
		out.Settings[r.routerSetting] = r.routerPlugin
	}
	if p.MaxLaunchWait > 0 {
		r.addTimer("hpc-launch-wait", "End Slurm jobs whose nodes fail to launch", LaunchWaitInterval)
	}
	if p.Consolidation != nil {
		r.addTimer("hpc-consolidate", "Move Slurm jobs off nearly empty nodes", ConsolidationInterval)
	}
	out.InstallScript = r.execute("install.sh.tmpl")
	return out, r.err
}

func (r *renderer) addTimer(name, description string, interval time.Duration) {
	r.Name, r.Description, r.Interval = name, description, interval
	r.Timers = append(r.Timers, name)
	r.TimerFiles = append(r.TimerFiles,
		r.file("755", "/usr/local/sbin/"+name, name+".py.tmpl"),
		r.file("644", "/etc/systemd/system/"+name+".service", "service.tmpl"),
		r.file("644", "/etc/systemd/system/"+name+".timer", "timer.tmpl"))
}

func (r *renderer) file(mode, target, source string) file {
	text := r.execute(source)
	r.files[path.Base(target)] = text
	return file{Mode: mode, Path: target, Text: text}
}

func (r *renderer) execute(source string) string {
	var text strings.Builder
	r.err = errors.Join(r.err, templates.ExecuteTemplate(&text, source, r))
	return strings.TrimRight(text.String(), "\n") + "\n"
}
