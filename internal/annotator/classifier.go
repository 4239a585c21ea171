package annotator

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"acsd/internal/fetch/service"
	"acsd/internal/source"
	"acsd/internal/value"
)

// scorer is how one provider is asked to classify a text.
type scorer struct {
	address   string
	authorize service.Authorizer
	request   func(text string) object
	read      func(response value.Value) (finding, error)
}

func (c config) classifier() mapping {
	c.Known("from", "provider", "provider_config", "base_url", "threshold", "category_thresholds", "input_field", "response_field")
	name := c.Node("provider")
	if !name.Present() {
		return c.plainClassifier()
	}
	if strings.EqualFold(name.Str(), "auto") {
		name = c.setting("provider").Or(c.providerOfAddress())
	}
	provider, found := choose(c, name,
		map[string]func(config, thresholds) scorer{
			"aacs": config.contentSafety, "openai_moderation": config.moderation, "perspective": config.perspective,
			"llama_guard": config.llamaGuard, "lakera_guard": config.lakera,
		},
		map[string]string{
			"azure_content_safety": "aacs", "content_safety": "aacs", "acs": "aacs", "perspective_api": "perspective",
			"openai": "openai_moderation", "moderation": "openai_moderation", "openai_moderations": "openai_moderation",
			"llamaguard": "llama_guard", "llama_guard_3": "llama_guard", "lakera": "lakera_guard",
		})
	if !found {
		return mapping{}
	}
	s := provider(c, c.thresholds())
	return mapping{address: s.address, authorize: s.authorize, request: s.request, read: func(response value.Value) (value.Value, error) {
		f, err := s.read(response)
		return f.annotation(), err
	}}
}

func (c config) providerOfAddress() source.Node {
	for _, clue := range [][2]string{
		{"/contentsafety/", "aacs"},
		{"cognitiveservices", "aacs"},
		{"commentanalyzer", "perspective"},
		{"comments:analyze", "perspective"},
		{"lakera", "lakera_guard"},
		{"/moderations", "openai_moderation"},
		{"/chat/completions", "llama_guard"},
	} {
		if strings.Contains(strings.ToLower(c.address("")), clue[0]) {
			return source.Wrap("", value.String(clue[1]))
		}
	}
	return c.setting("provider")
}

// address returns the classifier's URL, which is required if it has no usual one.
func (c config) address(usual string) string {
	if usual == "" {
		return c.Need("endpoint", "base_url", "url")
	}
	return cmp.Or(c.Text("endpoint", "base_url", "url"), usual)
}

func (c config) setting(name string) source.Node { return c.Object("provider_config").Member(name) }

func (c config) settingText(name, usual string) string {
	c.Problems.Add(c.setting(name).Optional(value.StringKind))
	return cmp.Or(c.setting(name).Str(), usual)
}

// categories returns what to ask for: the ones with thresholds, or those of a setting, or the usual ones.
func (c config) categories(t thresholds, setting string, usual ...string) []string {
	names := slices.Sorted(maps.Keys(t.byCategory))
	if len(names) > 0 {
		return names
	}
	for _, node := range c.setting(setting).Elements() {
		c.Problems.Add(node.Required(value.StringKind))
		names = append(names, node.Str())
	}
	if len(names) == 0 {
		return usual
	}
	return names
}

// contentSafety speaks Azure AI Content Safety, whose severities 0, 2, 4 and 6 become scores from 0 to 1.
func (c config) contentSafety(t thresholds) scorer {
	address, categories := c.address(""), c.categories(t, "categories", "Hate", "SelfHarm", "Sexual", "Violence")
	if !strings.Contains(address, "/contentsafety/") {
		address = below(address, "/contentsafety/text:analyze")
	}
	if u, err := url.Parse(address); err == nil {
		addParameter(u, "api-version", c.settingText("api_version", "2024-09-01"))
		address = u.String()
	}
	return scorer{
		address: address, authorize: c.Key(c.NeedSecret("api_key", ""), "Ocp-Apim-Subscription-Key"),
		request: func(text string) object {
			return object{"text": text, "categories": categories, "outputType": "FourSeverityLevels"}
		},
		read: func(response value.Value) (finding, error) {
			scores := map[string]float64{}
			for _, item := range response.Get("categoriesAnalysis").Items() {
				if severity, ok := item.Get("severity").Int64(); ok && slices.Contains([]int64{0, 2, 4, 6}, severity) {
					scores[item.Get("category").Str()] = float64(severity) / 6
				}
			}
			for _, category := range categories {
				if _, scored := scores[category]; !scored {
					return finding{}, lacks("severity for " + category)
				}
			}
			return t.weigh(scores, false)
		},
	}
}

// addParameter adds to a query, unless the operator has already.
func addParameter(u *url.URL, name, text string) {
	if query := u.Query(); !query.Has(name) {
		query.Set(name, text)
		u.RawQuery = query.Encode()
	}
}

func (c config) moderation(t thresholds) scorer {
	model := c.settingText("model", "omni-moderation-latest")
	return scorer{
		address: c.address("https://api.openai.com/v1/moderations"), authorize: c.Key(c.NeedSecret("api_key", ""), ""),
		request: func(text string) object { return object{"input": text, "model": model} },
		read:    func(response value.Value) (finding, error) { return t.weighResult(first(response.Get("results"))) },
	}
}

// weighResult reads an object that has flagged and category_scores.
func (t thresholds) weighResult(result value.Value) (finding, error) {
	scores := map[string]float64{}
	for _, member := range result.Get("category_scores").Members() {
		if !isScore(member.Value) {
			return finding{}, lacks("number from 0 to 1 for one of its category_scores")
		}
		scores[member.Key.Str()] = member.Value.Float64()
	}
	if result.Get("flagged").Kind() != value.BoolKind || len(scores) == 0 {
		return finding{}, lacks("result with flagged and category_scores")
	}
	return t.weigh(scores, result.Get("flagged").True())
}

func (c config) perspective(t thresholds) scorer {
	key, attributes := c.NeedSecret("api_key", ""), object{}
	for _, name := range c.categories(t, "attributes", "TOXICITY") {
		attributes[name] = object{}
	}
	return scorer{
		address: c.address("https://commentanalyzer.googleapis.com/v1alpha1/comments:analyze"),
		authorize: func(request *http.Request, _ []byte) error {
			secret, err := key.Reveal()
			addParameter(request.URL, "key", secret)
			return err
		},
		request: func(text string) object {
			// The service keeps what it is sent unless it is told not to.
			return object{"comment": object{"text": text}, "requestedAttributes": attributes, "doNotStore": true}
		},
		read: func(response value.Value) (finding, error) {
			scores := map[string]float64{}
			for _, name := range slices.Sorted(maps.Keys(attributes)) {
				score := response.Get("attributeScores").Get(name).Get("summaryScore").Get("value")
				if !isScore(score) {
					return finding{}, lacks("score for " + name)
				}
				scores[name] = score.Float64()
			}
			return t.weigh(scores, false)
		},
	}
}

// llamaGuard asks a chat completions server that hosts the model, which replies "safe", or "unsafe" and hazard codes.
func (c config) llamaGuard(t thresholds) scorer {
	model := c.settingText("model", "meta-llama/Llama-Guard-3-8B")
	return scorer{
		address: c.address(""), authorize: c.Key(c.Secret("api_key", ""), ""),
		request: func(text string) object {
			return object{"model": model, "messages": []object{{"role": "user", "content": text}}}
		},
		read: func(response value.Value) (finding, error) {
			outcome, codes, _ := strings.Cut(strings.TrimSpace(replyText(firstChoice(response))), "\n")
			outcome = strings.ToLower(strings.TrimSpace(outcome))
			if outcome != "safe" && outcome != "unsafe" {
				return finding{}, lacks("reply of safe or unsafe")
			}
			hazards := map[string]bool{}
			for code := range strings.FieldsSeq(strings.ReplaceAll(codes, ",", " ")) {
				if outcome == "unsafe" {
					hazards[code] = true
				}
			}
			f := t.detected(outcome == "unsafe", hazards, ",")
			f.label = cmp.Or(f.label, outcome)
			return f, nil
		},
	}
}

// lakera speaks version 2 of Lakera Guard, and version 1, as the reference runtime does, to a URL that names it.
func (c config) lakera(t thresholds) scorer {
	address, project := c.address("https://api.lakera.ai/v2/guard"), c.settingText("project_id", "")
	return scorer{
		address: address, authorize: c.Key(c.NeedSecret("api_key", ""), ""),
		request: func(text string) object {
			if strings.Contains(address, "/v1/") {
				return object{"input": text}
			}
			body := object{"messages": []object{{"role": "user", "content": text}}, "breakdown": true}
			if project != "" {
				body["project_id"] = project
			}
			return body
		},
		read: t.readLakera,
	}
}

func (t thresholds) readLakera(result value.Value) (finding, error) {
	if results := result.Get("results"); results.Defined() {
		result = first(results)
	}
	if result.Get("category_scores").Len() > 0 {
		return t.weighResult(result)
	}
	if result.Get("flagged").Kind() != value.BoolKind {
		return finding{}, lacks("flagged")
	}
	detectors := map[string]bool{}
	for _, member := range result.Get("categories").Members() {
		detectors[member.Key.Str()] = member.Value.True()
	}
	for _, item := range result.Get("breakdown").Items() {
		name := item.Get("detector_type").Str()
		detectors[name] = detectors[name] || item.Get("detected").True()
	}
	return t.detected(result.Get("flagged").True(), detectors, ", "), nil
}
