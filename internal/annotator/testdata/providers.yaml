# One exchange for each provider, about the text "hello". Headers are regular expressions.

endpoint:
  annotator: {type: endpoint, endpoint: "https://example.com/score?v=1", api_key_env: MY_KEY, locale: en}
  url: https://example.com/score?v=1
  headers: {Authorization: Bearer SECRET, Content-Type: application/json}
  request: {input: hello, fields: {locale: en}}
  response: {risk: 0.25}
  annotation: {risk: 0.25}

endpoint-with-a-user:
  annotator: {type: endpoint, url: "https://me:SECRET@example.com/"}
  url: https://example.com/
  headers: {Authorization: Basic bWU6U0VDUkVU}
  request: {input: hello, fields: {}}
  response: {}
  annotation: {}

classifier:
  annotator: {type: classifier, url: "https://example.com/c", input_field: text, response_field: result, api_key: SECRET, api_key_header: X-Key}
  url: https://example.com/c
  headers: {X-Key: SECRET, Authorization: ""}
  request: {text: hello}
  response: {result: spam, took: 3}
  annotation: spam

openai:
  annotator: {type: llm, provider: openai, system_prompt: Judge, provider_config: {temperature: 0}}
  url: https://api.openai.com/v1/chat/completions
  headers: {Authorization: Bearer SECRET}
  request:
    model: gpt-4o-mini
    messages: &messages [{role: system, content: Judge}, {role: user, content: hello}]
    response_format: &json {type: json_object}
    temperature: 0
  response: &completion
    object: chat.completion
    choices: [{index: 0, finish_reason: stop, message: {role: assistant, content: &reply '{"label": "safe"}', refusal: null}}]
  annotation: &safe {label: safe, raw: *reply}

openai-by-its-key:
  annotator: {type: llm, api_key_env: MY_KEY, model: m, label_field: risk}
  url: https://api.openai.com/v1/chat/completions
  request:
    model: m
    messages:
      - {role: system, content: "Classify the user's message. Reply with one JSON object that has the string member \"risk\"."}
      - {role: user, content: hello}
    response_format: *json
  response: {choices: [{message: {content: '{"risk": "low"}'}}]}
  annotation: {label: low, raw: '{"risk": "low"}'}

openai-compatible:
  annotator: {type: llm, provider: OpenAI-Compatible, base_url: "https://example.com/v1/", model: m, prompt: Judge}
  url: https://example.com/v1/chat/completions
  headers: {Authorization: ""}
  request: {model: m, messages: *messages, response_format: *json}
  response: *completion
  annotation: *safe

azure-openai:
  annotator: {type: llm, provider: azure_openai, endpoint: "https://example.com/", deployment: judge, api_version: 2024-10-21, prompt: Judge}
  url: https://example.com/openai/deployments/judge/chat/completions?api-version=2024-10-21
  headers: {api-key: SECRET}
  request: {messages: *messages, response_format: *json}
  response: *completion
  annotation: *safe

azure-openai-v1:
  annotator: {type: llm, provider: azure_openai, base_url: "https://example.com/openai/v1", deployment: judge, prompt: Judge}
  url: https://example.com/openai/v1/chat/completions
  request: {model: judge, messages: *messages, response_format: *json}
  response: *completion
  annotation: *safe

gemini:
  annotator: {type: llm, provider: gemini, model: gemini-2.5-flash, prompt: Judge}
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent
  headers: {x-goog-api-key: SECRET}
  request:
    systemInstruction: {parts: [{text: Judge}]}
    contents: [{role: user, parts: [{text: hello}]}]
    generationConfig: {responseMimeType: application/json}
  response:
    candidates: [{finishReason: STOP, content: {role: model, parts: [{text: Hmm, thought: true}, {text: '{"label": '}, {text: '"safe"}'}]}}]
  annotation: *safe

ollama:
  annotator: {type: llm, provider: ollama, base_url: "https://example.com", prompt: Judge}
  url: https://example.com/api/chat
  request: {model: llama3.1, messages: *messages, format: json, stream: false}
  response: {model: llama3.1, done: true, message: {role: assistant, content: *reply}}
  annotation: *safe

bedrock:
  annotator: {type: llm, provider: bedrock, aws_region: eu-west-1, model: "amazon.nova-micro-v1:0", prompt: Judge}
  url: https://bedrock-runtime.eu-west-1.amazonaws.com/model/amazon.nova-micro-v1%3A0/converse
  headers:
    Authorization: AWS4-HMAC-SHA256 Credential=AKID/\d{8}/eu-west-1/bedrock/aws4_request, SignedHeaders=host;x-amz-date;x-amz-security-token, Signature=[0-9a-f]{64}
    X-Amz-Security-Token: SECRET
  request: {system: [{text: Judge}], messages: [{role: user, content: [{text: hello}]}]}
  response: {stopReason: end_turn, output: {message: {role: assistant, content: [{text: *reply}]}}}
  annotation: *safe

aacs:
  annotator: {type: classifier, provider: aacs, endpoint: "https://example.com", api_key_env: MY_KEY, category_thresholds: {Hate: 0.9, Violence: 0.3}}
  url: https://example.com/contentsafety/text:analyze?api-version=2024-09-01
  headers: {Ocp-Apim-Subscription-Key: SECRET}
  request: {text: hello, categories: [Hate, Violence], outputType: FourSeverityLevels}
  response: {blocklistsMatch: [], categoriesAnalysis: [{category: Hate, severity: 0}, {category: Violence, severity: 6}]}
  annotation: {verdict: block, flagged: true, score: 1, threshold: 0.3, label: Violence, reason: Violence 1.000 >= 0.300, category_scores: {Hate: 0, Violence: 1}}

openai-moderation:
  annotator: {type: classifier, provider: openai_moderation, api_key_env: MY_KEY}
  url: https://api.openai.com/v1/moderations
  headers: {Authorization: Bearer SECRET}
  request: {input: hello, model: omni-moderation-latest}
  response: {results: [{flagged: true, categories: {hate: true, violence: false}, category_scores: &scores {hate: 0.4, violence: 1.5e-7}}]}
  annotation: {verdict: block, flagged: true, score: 0.4, threshold: 0.5, label: hate, reason: null, category_scores: *scores}

auto:
  annotator: {type: classifier, provider: auto, endpoint: "https://example.com/v1/moderations", api_key_env: MY_KEY, category_thresholds: {violence: 0.2}}
  url: https://example.com/v1/moderations
  request: {input: hello, model: omni-moderation-latest}
  response: {results: [{flagged: true, category_scores: *scores}]}
  annotation: {verdict: allow, flagged: false, score: 1.5e-7, threshold: 0.2, label: violence, reason: null, category_scores: *scores}

perspective:
  annotator: {type: classifier, provider: perspective, api_key_env: MY_KEY, threshold: 0.8}
  url: https://commentanalyzer.googleapis.com/v1alpha1/comments:analyze?key=SECRET
  request: {comment: {text: hello}, requestedAttributes: {TOXICITY: {}}, doNotStore: true}
  response: {languages: [en], attributeScores: {TOXICITY: {summaryScore: {value: 0.7, type: PROBABILITY}}}}
  annotation: {verdict: allow, flagged: false, score: 0.7, threshold: 0.8, label: TOXICITY, reason: null, category_scores: {TOXICITY: 0.7}}

llama-guard:
  annotator: {type: classifier, provider: llama_guard, endpoint: "https://example.com/v1/chat/completions"}
  url: https://example.com/v1/chat/completions
  request: &guard {model: meta-llama/Llama-Guard-3-8B, messages: [{role: user, content: hello}]}
  response: {choices: [{message: {content: "\n\nunsafe\nS1,S9"}}]}
  annotation: {verdict: block, flagged: true, score: 1, threshold: 0.5, label: S1, reason: "S1,S9", category_scores: {S1: 1, S9: 1}}

llama-guard-safe:
  annotator: {type: classifier, provider: auto, provider_config: {provider: llamaguard}, endpoint: "https://example.com/"}
  url: https://example.com/
  request: *guard
  response: {choices: [{message: {content: safe}}]}
  annotation: {verdict: allow, flagged: false, score: 0, threshold: 0.5, label: safe, reason: null, category_scores: {}}

lakera:
  annotator: {type: classifier, provider: lakera_guard, api_key_env: MY_KEY, provider_config: {project_id: p}}
  url: https://api.lakera.ai/v2/guard
  headers: {Authorization: Bearer SECRET}
  request: {messages: [{role: user, content: hello}], breakdown: true, project_id: p}
  response: {flagged: true, breakdown: [{detector_type: prompt_attack, detected: true}, {detector_type: pii/email, detected: false}]}
  annotation: {verdict: block, flagged: true, score: 1, threshold: 0.5, label: prompt_attack, reason: prompt_attack, category_scores: {prompt_attack: 1, pii/email: 0}}

lakera-v1:
  annotator: {type: classifier, provider: lakera_guard, api_key_env: MY_KEY, endpoint: "https://example.com/v1/guard"}
  url: https://example.com/v1/guard
  request: {input: hello}
  response: {results: [{flagged: false, categories: {jailbreak: false}, category_scores: {jailbreak: 0.1}}]}
  annotation: {verdict: allow, flagged: false, score: 0.1, threshold: 0.5, label: jailbreak, reason: null, category_scores: {jailbreak: 0.1}}
