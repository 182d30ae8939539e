package awssim

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

const (
	templateIDNotFound   = "InvalidLaunchTemplateId.NotFound"
	templateNameNotFound = "InvalidLaunchTemplateName.NotFoundException"
)

var (
	templateNamePattern = regexp.MustCompile(`^[a-zA-Z0-9().\-/_]{3,128}$`)
	templateIDPattern   = regexp.MustCompile(`^lt-[0-9a-f]{8,17}$`)
)

// Template is a launch template.
type Template struct {
	ID, Name string
	Tags     Tags
	Created  time.Time
	Default  int
	// Issued is the highest number given out. Numbers are never used again.
	Issued   int
	Versions []TemplateVersion
}

// Latest returns the newest version.
func (t Template) Latest() TemplateVersion { return t.Versions[len(t.Versions)-1] }

// AddTemplate adds a launch template with one version for each data, and returns its id. See BaseTemplateData.
func (a *Account) AddTemplate(name string, first Params, later ...Params) string {
	defer a.lock()()
	return a.addTemplate(a.newEC2ID("lt"), name, append([]Params{first}, later...)...).ID
}

// AddTemplateVersion adds a version that holds exactly this data, and returns its number.
func (a *Account) AddTemplateVersion(id string, data Params) int {
	defer a.lock()()
	return a.addVersion(must(a.template(id, "")), clone(data), "").Number
}

// Template finds a launch template by id or name.
func (a *Account) Template(identifier string) (Template, bool) {
	return find(a.Templates(), func(t Template) bool { return t.ID == identifier || t.Name == identifier })
}

// Templates lists the launch templates.
func (a *Account) Templates() []Template {
	defer a.lock()()
	return copies(a.templates)
}

// EditTemplate changes a launch template.
func (a *Account) EditTemplate(id string, edit func(*Template)) {
	defer a.lock()()
	edit(must(a.template(id, "")))
}

// RemoveTemplate removes a launch template.
func (a *Account) RemoveTemplate(id string) {
	defer a.lock()()
	a.templates = keep(a.templates, func(t *Template) bool { return t.ID != id })
}

func (a *Account) addTemplate(id, name string, versions ...Params) *Template {
	t := &Template{ID: id, Name: name, Tags: Tags{}, Created: a.timestamp(), Default: 1}
	for _, data := range versions {
		a.addVersion(t, clone(data), "")
	}
	a.templates = append(a.templates, t)
	return t
}

func (a *Account) template(id, name string) (*Template, error) {
	switch {
	case (id == "") == (name == ""):
		return nil, badRequest("InvalidParameterCombination", "Give either a launch template's id or its name.")
	case id != "" && !templateIDPattern.MatchString(id):
		return nil, badRequest("InvalidLaunchTemplateId.Malformed", "'%s' is not a launch template id.", id)
	}
	if t, ok := find(a.templates, func(t *Template) bool { return t.ID == id || t.Name == name }); ok && a.visible(t.ID, t.Name) {
		return t, nil
	}
	code := templateIDNotFound
	if id == "" {
		code = templateNameNotFound
	}
	return nil, badRequest(code, "The launch template %s does not exist.", cmp.Or(id, name))
}

func (a *Account) addressedTemplate(in queryRequest) (*Template, error) {
	return a.template(in.Params["LaunchTemplateId"], in.Params["LaunchTemplateName"])
}

type templateItem struct {
	ID        string `xml:"launchTemplateId"`
	Name      string `xml:"launchTemplateName"`
	Created   string `xml:"createTime"`
	CreatedBy string `xml:"createdBy"`
	Default   int    `xml:"defaultVersionNumber"`
	Latest    int    `xml:"latestVersionNumber"`
	Tags      Tags   `xml:"tagSet,omitempty"`
}

func (t templateItem) attributes() attributes {
	return attributes{"launch-template-name": {t.Name}, "create-time": {t.Created}}.withTags(t.Tags)
}

func itemOfTemplate(t *Template) templateItem {
	return templateItem{t.ID, t.Name, timeText(t.Created), userARN, t.Default, t.Latest().Number, t.Tags}
}

type templateReply struct {
	Template templateItem `xml:"launchTemplate"`
}

type templateList struct {
	Items     []templateItem `xml:"launchTemplates>item"`
	NextToken string         `xml:"nextToken,omitempty"`
}

func (a *Account) createTemplate(in queryRequest) (*templateReply, error) {
	name := in.Params["LaunchTemplateName"]
	if !templateNamePattern.MatchString(name) {
		return nil, badRequest("InvalidLaunchTemplateName.MalformedException", "A launch template's name has 3 to 128 letters, digits or ( ) . - / _")
	}
	if _, err := a.template("", name); err == nil {
		return nil, badRequest("InvalidLaunchTemplateName.AlreadyExistsException", "The launch template name %s is already in use.", name)
	}
	tags := Tags{}
	for _, specification := range in.objects("TagSpecification") {
		if kind := specification["ResourceType"]; kind != "launch-template" {
			return nil, badRequest("InvalidParameterValue", "'%s' is not a valid taggable resource type for this operation.", kind)
		}
		tags = specification.tags("Tag")
	}
	if err := cmp.Or(checkEC2Tags(tags), checkVersionRequest(in)); err != nil {
		return nil, err
	}

	t := a.addTemplate(a.newEC2ID("lt"), name)
	t.Tags = tags
	a.addVersion(t, in.under("LaunchTemplateData"), in.Params["VersionDescription"])
	return &templateReply{itemOfTemplate(t)}, nil
}

func (a *Account) describeTemplates(in queryRequest) (out templateList, err error) {
	found, err := only(a.templates, in.list("LaunchTemplateId"), func(t *Template) string { return t.ID }, templateIDNotFound)
	if err != nil {
		return out, err
	}
	if found, err = only(found, in.list("LaunchTemplateName"), func(t *Template) string { return t.Name }, templateNameNotFound); err != nil {
		return out, err
	}
	out.Items, out.NextToken, err = describe(a, in, each(found, itemOfTemplate), 1, 200)
	return out, err
}

func (a *Account) modifyTemplate(in queryRequest) (*templateReply, error) {
	t, err := a.addressedTemplate(in)
	if err != nil {
		return nil, err
	}
	if wanted := in.Params["SetDefaultVersion"]; wanted != "" {
		version, err := t.version(wanted)
		if err != nil {
			return nil, err
		}
		t.Default = version.Number
	}
	return &templateReply{itemOfTemplate(t)}, nil
}

// EC2 deletes a template even while a group uses it.
func (a *Account) deleteTemplate(in queryRequest) (*templateReply, error) {
	t, err := a.addressedTemplate(in)
	if err != nil {
		return nil, err
	}
	a.templates = slices.DeleteFunc(a.templates, func(other *Template) bool { return other == t })
	return &templateReply{itemOfTemplate(t)}, nil
}
