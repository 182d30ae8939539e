package awssim

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

// Image is an AMI that a test has described. Any other well-formed id passes, and suits every instance type.
type Image struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Description  string `json:"description"`
	Architecture string `json:"architecture"`
	// Amazon makes Amazon its owner.
	Amazon        bool      `json:"amazon"`
	State         string    `json:"state"`
	RootDevice    string    `json:"root_device"`
	RootVolumeGiB int       `json:"root_volume_gib"`
	Created       time.Time `json:"created,omitzero"`
	Deprecated    time.Time `json:"deprecated,omitzero"`
	// Missing has EC2 say that there is no such image.
	Missing bool `json:"missing"`
}

var wellFormedAMI = regexp.MustCompile(`^ami-[a-z0-9]+$`)

// AddImage describes an image, or replaces the one with that id. Left empty, the id is made up.
func (a *Account) AddImage(image Image) Image {
	defer a.lock()()
	if image.ID == "" {
		image.ID = a.newEC2ID("ami")
	}
	a.images = append(keep(a.images, func(other Image) bool { return other.ID != image.ID }), image)
	return image
}

func (a *Account) image(id string) Image {
	if image, described := find(a.images, func(image Image) bool { return image.ID == id }); described {
		return image
	}
	return Image{ID: id, Missing: !wellFormedAMI.MatchString(id)}
}

type imageItem struct {
	ID           string        `xml:"imageId"`
	Name         string        `xml:"name,omitempty"`
	Description  string        `xml:"description,omitempty"`
	Architecture string        `xml:"architecture,omitempty"`
	Alias        string        `xml:"imageOwnerAlias,omitempty"`
	State        string        `xml:"imageState"`
	Created      string        `xml:"creationDate,omitempty"`
	Deprecated   string        `xml:"deprecationTime,omitempty"`
	RootDevice   string        `xml:"rootDeviceName"`
	Volumes      []imageVolume `xml:"blockDeviceMapping>item"`
}

type imageVolume struct {
	Device  string `xml:"deviceName"`
	SizeGiB int    `xml:"ebs>volumeSize,omitempty"`
}

func (i imageItem) attributes() attributes {
	return attributes{"image-id": {i.ID}, "name": {i.Name}, "architecture": {i.Architecture}, "state": {i.State}, "owner-alias": {i.Alias}}.withTags(nil)
}

func (i Image) item() imageItem {
	item := imageItem{
		ID: i.ID, Name: i.Name, Description: i.Description, Architecture: i.Architecture, State: cmp.Or(i.State, "available"), RootDevice: cmp.Or(i.RootDevice, "/dev/xvda"),
	}
	item.Volumes = []imageVolume{{item.RootDevice, i.RootVolumeGiB}}
	if i.Amazon {
		item.Alias = "amazon"
	}
	if !i.Created.IsZero() {
		item.Created = timeText(i.Created)
	}
	if !i.Deprecated.IsZero() {
		item.Deprecated = timeText(i.Deprecated)
	}
	return item
}

type imageList struct {
	Items     []imageItem `xml:"imagesSet>item"`
	NextToken string      `xml:"nextToken,omitempty"`
}

func (a *Account) describeImages(in queryRequest) (out imageList, err error) {
	images := each(in.list("ImageId"), a.image)
	if absent, found := find(images, func(image Image) bool { return image.Missing || !a.visible(image.ID) }); found {
		return out, badRequest("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", absent.ID)
	}
	if len(images) == 0 {
		// A search, unlike a request by id, leaves deprecated images out unless it asks for them.
		images = keep(a.images, func(image Image) bool {
			return !image.Missing && (image.Deprecated.IsZero() || image.Deprecated.After(a.timestamp()) || in.Params["IncludeDeprecated"] == "true")
		})
	}
	if owners := in.list("Owner"); len(owners) > 0 {
		images = keep(images, func(image Image) bool {
			if image.Amazon {
				return slices.Contains(owners, "amazon")
			}
			return slices.Contains(owners, "self") || slices.Contains(owners, AccountID)
		})
	}
	out.Items, out.NextToken, err = describe(a, in, each(images, Image.item), 5, 1000)
	return out, err
}
