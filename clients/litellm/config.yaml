# Add this to LiteLLM's configuration, and put acsd_gate.py beside it.
guardrails:
  - guardrail_name: acsd
    litellm_params:
      guardrail: generic_guardrail_api
      mode: [pre_call, post_call]
      default_on: true
      api_base: os.environ/ACSD_URL
      headers:
        Authorization: os.environ/ACSD_AUTHORIZATION
        ACS-Manifest: default

litellm_settings:
  callbacks: [acsd_gate.gate]
