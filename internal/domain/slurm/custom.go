package slurm

import "slices"

// Field is one of an object's lists of custom settings. PCS replaces a list
// whole, so each has one owner. Its value is the argument's name on that object.
type Field string

// The fields. Node groups have the first two, queues the first, and clusters all but FieldGres.
const (
	FieldSlurm    Field = "slurm_settings"
	FieldGres     Field = "gres"
	FieldSlurmdbd Field = "slurmdbd_settings"
	FieldCgroup   Field = "cgroup_settings"
)

// Fields lists every Field.
var Fields = []Field{FieldSlurm, FieldGres, FieldSlurmdbd, FieldCgroup}

// Custom is all the custom settings of a cluster, node group or queue.
type Custom struct {
	Slurm    Settings
	Gres     []Settings
	Slurmdbd Settings
	Cgroup   Settings
}

// With returns c with some fields taken from other.
func (c Custom) With(other Custom, fields ...Field) Custom {
	for _, field := range fields {
		switch field {
		case FieldSlurm:
			c.Slurm = other.Slurm
		case FieldGres:
			c.Gres = other.Gres
		case FieldSlurmdbd:
			c.Slurmdbd = other.Slurmdbd
		case FieldCgroup:
			c.Cgroup = other.Cgroup
		}
	}
	return c
}

// Only returns c with all other fields empty.
func (c Custom) Only(fields ...Field) Custom { return Custom{}.With(c, fields...) }

// Equal compares as Settings.Equal does. The order of gres records has meaning.
func (c Custom) Equal(other Custom) bool {
	return c.Slurm.Equal(other.Slurm) && c.Slurmdbd.Equal(other.Slurmdbd) && c.Cgroup.Equal(other.Cgroup) &&
		slices.EqualFunc(c.Gres, other.Gres, Settings.Equal)
}

// Empty reports whether nothing is set.
func (c Custom) Empty() bool { return c.Equal(Custom{}) }

// UnknownCustom stands in for settings that are not known, or that are another's to judge.
func UnknownCustom() Custom {
	return Custom{Slurm: UnknownSettings(), Gres: []Settings{UnknownSettings()}, Slurmdbd: UnknownSettings(), Cgroup: UnknownSettings()}
}

// Settings returns a field other than FieldGres.
func (c Custom) Settings(field Field) Settings {
	return map[Field]Settings{FieldSlurm: c.Slurm, FieldSlurmdbd: c.Slurmdbd, FieldCgroup: c.Cgroup}[field]
}
