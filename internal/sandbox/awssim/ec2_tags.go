package awssim

import (
	"encoding/xml"
	"maps"
	"slices"
)

const maxEC2Tags = 50

type tagItem struct {
	ResourceID   string `xml:"resourceId,omitempty"`
	ResourceType string `xml:"resourceType,omitempty"`
	Key          string `xml:"key"`
	Value        string `xml:"value"`
}

func (t tagItem) attributes() attributes {
	return attributes{
		"resource-id": {t.ResourceID}, "resource-type": {t.ResourceType}, "key": {t.Key}, "value": {t.Value},
	}.withTags(Tags{t.Key: t.Value})
}

func (t Tags) items(resourceID, resourceType string) []tagItem {
	return each(slices.Sorted(maps.Keys(t)), func(key string) tagItem { return tagItem{resourceID, resourceType, key, t[key]} })
}

// MarshalXML writes EC2's tagSet.
func (t Tags) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	return e.EncodeElement(struct {
		Items []tagItem `xml:"item"`
	}{t.items("", "")}, start)
}

func checkEC2Tags(tags Tags) error {
	if key, found := tags.invalidKey(); found {
		return badRequest("InvalidParameterValue", "The tag '%s' is too long, empty or reserved.", key)
	}
	if len(tags) > maxEC2Tags {
		return badRequest("TagLimitExceeded", "A resource may have at most %d tags.", maxEC2Tags)
	}
	return nil
}

type acknowledgement struct {
	Return bool `xml:"return"`
}

func (a *Account) createTags(in queryRequest) (acknowledgement, error) {
	return a.retagTemplates(in, func(tags Tags) { maps.Copy(tags, in.tags("Tag")) })
}

func (a *Account) deleteTags(in queryRequest) (acknowledgement, error) {
	return a.retagTemplates(in, func(tags Tags) {
		if !in.has("Tag") {
			clear(tags)
		}
		for _, tag := range in.objects("Tag") {
			if value, given := tag["Value"]; !given || tags[tag["Key"]] == value {
				delete(tags, tag["Key"])
			}
		}
	})
}

// retagTemplates changes all the named templates or none.
func (a *Account) retagTemplates(in queryRequest, edit func(Tags)) (acknowledgement, error) {
	changed := map[*Template]Tags{}
	for _, id := range in.list("ResourceId") {
		t, err := a.template(id, "")
		if err != nil {
			return acknowledgement{}, err
		}
		changed[t] = t.Tags.copy()
		edit(changed[t])
		if err := checkEC2Tags(changed[t]); err != nil {
			return acknowledgement{}, err
		}
	}
	for t, tags := range changed {
		t.Tags = tags
	}
	return acknowledgement{true}, nil
}

type ec2TagList struct {
	Items     []tagItem `xml:"tagSet>item"`
	NextToken string    `xml:"nextToken,omitempty"`
}

func (a *Account) describeTags(in queryRequest) (out ec2TagList, err error) {
	var items []tagItem
	for _, t := range a.templates {
		items = append(items, t.Tags.items(t.ID, "launch-template")...)
	}
	out.Items, out.NextToken, err = describe(a, in, items, 5, 1000)
	return out, err
}
