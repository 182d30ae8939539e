package awssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// AssumedKeyPrefix starts every access key that AssumeRole gives out. The request log shows it as a call's Caller.
const AssumedKeyPrefix = "ASIASANDBOX"

const userARN = iamPrefix + "user/sandbox"

var (
	rolePattern    = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/(?:.+/)?([\w+=,.@-]+)$`)
	sessionPattern = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
)

type callerIdentity struct {
	Account string `xml:"Account"`
	ARN     string `xml:"Arn"`
	UserID  string `xml:"UserId"`
}

func (a *Account) getCallerIdentity(in queryRequest) (callerIdentity, error) {
	return callerIdentity{AccountID, cmp.Or(a.sessions[in.caller], userARN), "AIDASANDBOXUSER00000"}, nil
}

type assumedRole struct {
	AccessKey  string `xml:"Credentials>AccessKeyId"`
	SecretKey  string `xml:"Credentials>SecretAccessKey"`
	Token      string `xml:"Credentials>SessionToken"`
	Expiration string `xml:"Credentials>Expiration"`
	ARN        string `xml:"AssumedRoleUser>Arn"`
	ID         string `xml:"AssumedRoleUser>AssumedRoleId"`
}

func (a *Account) assumeRoleWithWebIdentity(in queryRequest) (*assumedRole, error) {
	if len(in.Params["WebIdentityToken"]) < 4 {
		return nil, badRequest("ValidationError", "WebIdentityToken must have at least 4 characters.")
	}
	return a.assumeRole(in)
}

func (a *Account) assumeRole(in queryRequest) (*assumedRole, error) {
	role, session := rolePattern.FindStringSubmatch(in.Params["RoleArn"]), in.Params["RoleSessionName"]
	seconds, err := strconv.Atoi(cmp.Or(in.Params["DurationSeconds"], "3600"))
	switch {
	case role == nil:
		return nil, badRequest("ValidationError", "RoleArn is not the ARN of a role.")
	case !sessionPattern.MatchString(session):
		return nil, badRequest("ValidationError", "RoleSessionName must have 2 to 64 letters, digits or _+=,.@-")
	case err != nil || seconds < 900 || seconds > 43200:
		return nil, badRequest("ValidationError", "DurationSeconds must be from 900 to 43200.")
	case in.Params["Policy"] != "" && !json.Valid([]byte(in.Params["Policy"])):
		return nil, badRequest("MalformedPolicyDocument", "The policy is not in the valid JSON format.")
	}
	out := &assumedRole{
		AccessKey: fmt.Sprintf("%s%09d", AssumedKeyPrefix, a.nextSerial()),
		SecretKey: "sandbox-session-secret-key",
		Token:     "sandbox-session-token",
		// Real time, since the client compares it with its own clock.
		Expiration: timeText(time.Now().Add(time.Duration(seconds) * time.Second)),
		ARN:        fmt.Sprintf("arn:aws:sts::%s:assumed-role/%s/%s", AccountID, role[1], session),
		ID:         "AROASANDBOXROLE00000:" + session,
	}
	a.sessions[out.AccessKey] = out.ARN
	return out, nil
}
