package annotator

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"acsd/internal/fetch/service"
	"acsd/internal/source"
	"acsd/internal/value"
)

// chat is how one provider is asked for a model's reply.
type chat struct {
	address   string
	authorize service.Authorizer
	request   func(prompt, text string) object
	content   func(response value.Value) value.Value // a string, or parts that have text
}

// llm asks a model for a JSON object, and annotates with its label and its whole text.
func (c config) llm(prompt string) mapping {
	c.Known("from", "provider", "provider_config", "base_url", "model", "label_field", "deployment", "api_version",
		"prompt", "system_prompt", "system_prompt_file", "system_prompt_url", "aws_region", "aws_access_key_id", "aws_access_key_id_env",
		"aws_secret_access_key", "aws_secret_access_key_env", "aws_session_token", "aws_session_token_env")
	provider, found := choose(c, c.Node("provider").Or(source.Wrap("", value.String("openai"))),
		map[string]func(config) chat{
			"openai": config.openAI, "openai_compatible": config.openAICompatible, "azure_openai": config.azureOpenAI,
			"gemini": config.gemini, "ollama": config.ollama, "bedrock": config.bedrock,
		},
		map[string]string{"compatible": "openai_compatible", "google_gemini": "gemini", "aws_bedrock": "bedrock"})
	if !found {
		return mapping{}
	}
	chat, extra, labelField := provider(c), c.Object("provider_config"), cmp.Or(c.Text("label_field"), "label")
	prompt = cmp.Or(prompt, fmt.Sprintf("Classify the user's message. Reply with one JSON object that has the string member %q.", labelField))
	return mapping{
		address: chat.address, authorize: chat.authorize,
		request: func(text string) object {
			body := chat.request(prompt, text)
			for _, member := range extra.Members() {
				body[member.Key.Str()] = member.Value
			}
			return body
		},
		read: func(response value.Value) (value.Value, error) {
			return labelled(replyText(chat.content(response)), labelField)
		},
	}
}

func labelled(reply, labelField string) (value.Value, error) {
	if reply == "" {
		return value.Value{}, lacks("reply from the model")
	}
	parsed, err := value.Parse([]byte(reply))
	if err != nil {
		return value.Value{}, errors.New("the model's reply is not valid JSON")
	}
	label := parsed.Get(labelField)
	if label.Kind() != value.StringKind {
		return value.Value{}, fmt.Errorf("the model's reply has no string member %q", labelField)
	}
	return value.Object(value.Field("label", label), value.Field("raw", value.String(reply))), nil
}

func replyText(content value.Value) string {
	var text strings.Builder
	text.WriteString(content.Str())
	for _, part := range content.Items() {
		if !part.Get("thought").True() { // Gemini's reasoning is not its reply
			text.WriteString(part.Get("text").Str())
		}
	}
	return text.String()
}

func messages(prompt, text string) []object {
	return []object{{"role": "system", "content": prompt}, {"role": "user", "content": text}}
}

func firstChoice(response value.Value) value.Value {
	return first(response.Get("choices")).Get("message").Get("content")
}

// chatCompletions is OpenAI's protocol. A deployment on Azure needs no model.
func chatCompletions(address, model string, authorize service.Authorizer) chat {
	if strings.HasSuffix(strings.TrimRight(address, "/"), "/v1") {
		address = below(address, "/chat/completions")
	}
	return chat{address: address, authorize: authorize, content: firstChoice, request: func(prompt, text string) object {
		body := object{"messages": messages(prompt, text), "response_format": object{"type": "json_object"}}
		if model != "" {
			body["model"] = model
		}
		return body
	}}
}

func below(base, path string) string { return strings.TrimRight(base, "/") + path }

const defaultOpenAIModel = "gpt-4o-mini"

func (c config) openAI() chat {
	return chatCompletions(cmp.Or(c.Text("endpoint", "url", "base_url"), "https://api.openai.com/v1"),
		cmp.Or(c.Text("model"), defaultOpenAIModel), c.Key(c.Secret("api_key", "OPENAI_API_KEY"), ""))
}

func (c config) openAICompatible() chat {
	return chatCompletions(c.Need("endpoint", "url", "base_url"),
		cmp.Or(c.Text("model"), defaultOpenAIModel), c.Key(c.Secret("api_key", ""), ""))
}

func (c config) azureOpenAI() chat {
	address, model := c.Need("endpoint", "url", "base_url"), ""
	switch {
	case strings.Contains(address, "/openai/v1"): // this API takes the deployment as the model
		model = c.Need("deployment", "model")
	case c.Node("deployment").Present() && !strings.Contains(address, "/chat/completions"):
		address = below(address, fmt.Sprintf("/openai/deployments/%s/chat/completions?api-version=%s",
			url.PathEscape(c.Need("deployment")), url.QueryEscape(c.Need("api_version"))))
	case c.Node("endpoint", "url").Present() && !strings.Contains(address, "/chat/completions"):
		c.Need("deployment")
	}
	return chatCompletions(address, model, c.Key(c.NeedSecret("api_key", "AZURE_OPENAI_API_KEY"), "api-key"))
}

func (c config) gemini() chat {
	address := c.Text("endpoint", "url")
	if address == "" {
		address = below(cmp.Or(c.Text("base_url"), "https://generativelanguage.googleapis.com"),
			"/v1beta/models/"+url.PathEscape(strings.TrimPrefix(c.Need("model"), "models/"))+":generateContent")
	}
	return chat{
		address: address, authorize: c.Key(c.NeedSecret("api_key", "GEMINI_API_KEY"), "x-goog-api-key"),
		request: func(prompt, text string) object {
			return object{
				"systemInstruction": object{"parts": []object{{"text": prompt}}},
				"contents":          []object{{"role": "user", "parts": []object{{"text": text}}}},
				"generationConfig":  object{"responseMimeType": "application/json"},
			}
		},
		content: func(response value.Value) value.Value {
			return first(response.Get("candidates")).Get("content").Get("parts")
		},
	}
}

func (c config) ollama() chat {
	model := cmp.Or(c.Text("model"), "llama3.1")
	return chat{
		address:   cmp.Or(c.Text("endpoint", "url"), below(cmp.Or(c.Text("base_url"), "http://localhost:11434"), "/api/chat")),
		authorize: c.Key(c.Secret("api_key", ""), ""),
		request: func(prompt, text string) object {
			return object{"model": model, "messages": messages(prompt, text), "format": "json", "stream": false}
		},
		content: func(response value.Value) value.Value { return response.Get("message").Get("content") },
	}
}
