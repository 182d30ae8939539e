package awssim

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxUserDataBytes = 16 << 10

// TemplateVersion is one immutable version of a launch template.
type TemplateVersion struct {
	Number      int
	Description string
	Created     time.Time
	// Data holds every member that the request had under LaunchTemplateData, known to the sandbox or not.
	Data Params
}

func (a *Account) addVersion(t *Template, data Params, description string) TemplateVersion {
	t.Issued++
	t.Versions = append(t.Versions, TemplateVersion{t.Issued, description, a.timestamp(), data})
	return t.Latest()
}

func (t Template) version(name string) (TemplateVersion, error) {
	switch name {
	case "$Latest":
		return t.Latest(), nil
	case "$Default":
		name = strconv.Itoa(t.Default)
	}
	if v, ok := find(t.Versions, func(v TemplateVersion) bool { return strconv.Itoa(v.Number) == name }); ok {
		return v, nil
	}
	return TemplateVersion{}, badRequest("InvalidLaunchTemplateId.VersionNotFound", "The launch template %s has no version %s.", t.ID, name)
}

func (a *Account) templateVersion(ref TemplateRef) (TemplateVersion, error) {
	t, err := a.template(ref.ID, "")
	if err != nil {
		return TemplateVersion{}, err
	}
	return t.version(ref.Version)
}

func checkVersionRequest(in queryRequest) error {
	data := in.under("LaunchTemplateData")
	if len(data) == 0 && in.Params["SourceVersion"] == "" {
		return badRequest("MissingParameter", "The request must contain the parameter LaunchTemplateData.")
	}
	if len(in.Params["VersionDescription"]) > 255 {
		return badRequest("InvalidParameterValue", "A version's description has at most 255 characters.")
	}
	if userData, err := base64.StdEncoding.DecodeString(data["UserData"]); err != nil || len(userData) > maxUserDataBytes {
		return badRequest("InvalidUserData.Malformed", "User data must be base64, and at most %d bytes.", maxUserDataBytes)
	}
	return nil
}

type versionItem struct {
	TemplateID   string       `xml:"launchTemplateId"`
	TemplateName string       `xml:"launchTemplateName"`
	Number       int          `xml:"versionNumber"`
	Description  string       `xml:"versionDescription,omitempty"`
	Created      string       `xml:"createTime"`
	CreatedBy    string       `xml:"createdBy"`
	IsDefault    bool         `xml:"defaultVersion"`
	Data         templateData `xml:"launchTemplateData"`
}

func (v versionItem) attributes() attributes {
	return attributes{
		"create-time": {v.Created}, "is-default-version": {strconv.FormatBool(v.IsDefault)},
		"image-id": {v.Data["ImageId"]}, "instance-type": {v.Data["InstanceType"]},
	}
}

func (t Template) versionItem(v TemplateVersion) versionItem {
	return versionItem{t.ID, t.Name, v.Number, v.Description, timeText(v.Created), userARN, v.Number == t.Default, templateData(v.Data)}
}

type versionReply struct {
	Version versionItem `xml:"launchTemplateVersion"`
}

type versionList struct {
	Items     []versionItem `xml:"launchTemplateVersionSet>item"`
	NextToken string        `xml:"nextToken,omitempty"`
}

func (a *Account) createVersion(in queryRequest) (*versionReply, error) {
	t, err := a.addressedTemplate(in)
	if err := cmp.Or(err, checkVersionRequest(in)); err != nil {
		return nil, err
	}
	data := in.under("LaunchTemplateData")
	if name := in.Params["SourceVersion"]; name != "" {
		source, err := t.version(name)
		if err != nil {
			return nil, err
		}
		restated := data.members()
		for key, value := range source.Data {
			member, _, _ := strings.Cut(key, ".")
			// EC2 does not carry snapshots over from a source version.
			if !slices.Contains(restated, member) && !strings.HasSuffix(key, ".Ebs.SnapshotId") {
				data[key] = value
			}
		}
	}
	return &versionReply{t.versionItem(a.addVersion(t, data, in.Params["VersionDescription"]))}, nil
}

func (a *Account) describeVersions(in queryRequest) (out versionList, err error) {
	t, err := a.addressedTemplate(in)
	if err != nil {
		return out, err
	}
	wanted := map[int]bool{}
	for _, name := range in.list("LaunchTemplateVersion") {
		v, err := t.version(name)
		if err != nil {
			return out, err
		}
		wanted[v.Number] = true
	}
	lowest, _ := strconv.Atoi(in.Params["MinVersion"])
	highest, _ := strconv.Atoi(in.Params["MaxVersion"])
	versions := keep(t.Versions, func(v TemplateVersion) bool {
		return (len(wanted) == 0 || wanted[v.Number]) && v.Number >= lowest && v.Number <= cmp.Or(highest, t.Issued)
	})
	slices.Reverse(versions)
	out.Items, out.NextToken, err = describe(a, in, each(versions, t.versionItem), 1, 200)
	return out, err
}

type deletedVersion struct {
	TemplateID   string         `xml:"launchTemplateId"`
	TemplateName string         `xml:"launchTemplateName"`
	Number       int            `xml:"versionNumber"`
	Error        *deletionError `xml:"responseError"`
}

type deletionError struct {
	Code    string `xml:"code"`
	Message string `xml:"message"`
}

type deletedVersions struct {
	Deleted []deletedVersion `xml:"successfullyDeletedLaunchTemplateVersionSet>item"`
	Failed  []deletedVersion `xml:"unsuccessfullyDeletedLaunchTemplateVersionSet>item"`
}

func (a *Account) deleteVersions(in queryRequest) (out deletedVersions, err error) {
	t, err := a.addressedTemplate(in)
	if err != nil {
		return out, err
	}
	names := in.list("LaunchTemplateVersion")
	if len(names) == 0 || len(names) > 200 {
		return out, badRequest("InvalidParameterValue", "Give 1 to 200 versions.")
	}
	for _, name := range names {
		number, _ := strconv.Atoi(name)
		item := deletedVersion{TemplateID: t.ID, TemplateName: t.Name, Number: number}
		switch index := slices.IndexFunc(t.Versions, func(v TemplateVersion) bool { return v.Number == number }); {
		case index < 0:
			item.Error = &deletionError{"launchTemplateVersionDoesNotExist", "The version does not exist."}
			out.Failed = append(out.Failed, item)
		case number == t.Default:
			item.Error = &deletionError{"unexpectedError", "The default version cannot be deleted."}
			out.Failed = append(out.Failed, item)
		default:
			t.Versions = slices.Delete(t.Versions, index, index+1)
			out.Deleted = append(out.Deleted, item)
		}
	}
	return out, nil
}

// templateData writes a request's members under the names that replies use. Those follow
// from the request's by one rule, so a member that EC2 adds tomorrow comes back too.
type templateData Params

// irregularLists holds the exceptions, by "parent.member": the list's element and its items' element.
var irregularLists = map[string][2]string{
	".LicenseSpecification":               {"licenseSet", "item"},
	"NetworkInterface.SecurityGroupId":    {"groupSet", "groupId"},
	"SecondaryInterface.PrivateIpAddress": {"privateIpAddressesSet", "item"},
}

// MarshalXML writes the reply's form.
func (d templateData) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	return e.EncodeElement(xmlNode{Children: replyNodes("", Params(d))}, start)
}

type xmlNode struct {
	XMLName  xml.Name
	Text     string `xml:",chardata"`
	Children []xmlNode
}

func replyNodes(parent string, structure Params) []xmlNode {
	members := keep(structure.members(), func(member string) bool { return member != "" })
	return each(members, func(member string) xmlNode {
		name, inside := strings.ToLower(member[:1])+member[1:], structure.under(member)
		if !isList(inside) {
			return xmlNode{xml.Name{Local: name}, structure[member], replyNodes(member, inside)}
		}
		names := cmp.Or(irregularLists[parent+"."+member], [2]string{name + "Set", "item"})
		return xmlNode{XMLName: xml.Name{Local: names[0]}, Children: each(inside.members(), func(index string) xmlNode {
			return xmlNode{xml.Name{Local: names[1]}, inside[index], replyNodes(member, inside.under(index))}
		})}
	})
}

func isList(members Params) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(members)), func(key string) bool {
		return key != "" && key[0] >= '0' && key[0] <= '9'
	})
}
