package annotator

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"

	"acsd/internal/fetch/service"
	"acsd/internal/value"
)

// bedrock speaks Amazon Bedrock's Converse API.
func (c config) bedrock() chat {
	region, address := c.region(), c.Text("endpoint", "url")
	if address == "" {
		// Model ids hold colons, which AWS's own clients escape and PathEscape does not.
		address = below(cmp.Or(c.Text("base_url"), "https://bedrock-runtime."+region+".amazonaws.com"),
			"/model/"+url.QueryEscape(c.Need("model"))+"/converse")
	}
	return chat{
		address: address, authorize: c.signer(region),
		request: func(prompt, text string) object {
			return object{
				"system":   []object{{"text": prompt}},
				"messages": []object{{"role": "user", "content": []object{{"text": text}}}},
			}
		},
		content: func(response value.Value) value.Value { return response.Get("output").Get("message").Get("content") },
	}
}

func (c config) region() string {
	region := c.Text("aws_region")
	if !c.Definition.Remote() {
		region = cmp.Or(region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	}
	// It becomes part of a host name.
	if region == "" || strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		c.Problems.Add(c.Node("aws_region").Errorf("must be a region, such as us-east-1"))
	}
	return region
}

func (c config) signer(region string) service.Authorizer {
	keyID := c.NeedSecret("aws_access_key_id", "AWS_ACCESS_KEY_ID")
	secretKey := c.NeedSecret("aws_secret_access_key", "AWS_SECRET_ACCESS_KEY")
	sessionToken := c.Secret("aws_session_token", "AWS_SESSION_TOKEN")
	return func(request *http.Request, body []byte) error {
		id, idErr := keyID.Reveal()
		secret, secretErr := secretKey.Reveal()
		if err := cmp.Or(idErr, secretErr); err != nil {
			return err
		}
		token, _ := sessionToken.Reveal() // only temporary credentials have one
		digest := sha256.Sum256(body)
		err := sigv4.New().SignRequest(&sigv4.SignRequestInput{
			Request: request, PayloadHash: digest[:], Service: "bedrock", Region: region,
			Credentials: credentials.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token},
		})
		if err != nil {
			return errors.New("the request cannot be signed")
		}
		return nil
	}
}
