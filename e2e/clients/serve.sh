# shellcheck shell=bash
# Starts acsd on a copy of e2e/clients/policies, and stops it when the calling script ends. Exports:
#   WORK          a scratch directory, with the approvers' keys desk.key (trusted) and stranger.key
#   LIVE_URL      the server, which wants LIVE_TOKEN
#   LIVE_PID      its process
#   UNIX_URL      the same on a socket
#   TLS_URL       the same with the certificate $WORK/tls.crt
#   STOPPED_URL   one that was ready and has been stopped
TOOLS=${TOOLS:-$HOME/.cache/acsd-tools}
WORK=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; wait; rm -rf "$WORK"' EXIT

# serve NAME ADDRESS [FLAG...] sets $address once the server is listening.
serve() {
  : >"$WORK/$1.log"
  "$ACSD_BIN" serve --listen "$2" --policies "$WORK/policies" --tokens "$WORK/tokens.yaml" \
    --timeout 20s --audit-log off "${@:3}" 2>"$WORK/$1.log" &
  until address=$(grep -oPm1 '"address":"\K[^"]+' "$WORK/$1.log"); do
    kill -0 $! || { cat "$WORK/$1.log" >&2; exit 1; }
    sleep 0.05
  done
}

cp -r e2e/clients/policies "$WORK"
(
  cd "$WORK" &&
    "$ACSD_BIN" approve --new-key desk && cp desk.pub policies &&
    "$ACSD_BIN" approve --new-key stranger &&
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=acsd \
      -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt
) >"$WORK/keys.log" 2>&1 || { cat "$WORK/keys.log" >&2; exit 1; }
LIVE_TOKEN=$("$ACSD_BIN" token --file "$WORK/tokens.yaml" --name e2e --can decide)

STOPPED_URL=unix:$WORK/stopped.sock
serve stopped "$STOPPED_URL"
kill $!
wait $! || true

UNIX_URL=unix:$WORK/live.sock
serve unix "$UNIX_URL"
serve tls 127.0.0.1:0 --tls-cert "$WORK/tls.crt" --tls-key "$WORK/tls.key"
TLS_URL=https://$address
serve live 127.0.0.1:0
LIVE_PID=$! LIVE_URL=http://$address
export WORK LIVE_URL LIVE_TOKEN LIVE_PID UNIX_URL TLS_URL STOPPED_URL

# Nothing may leave loopback.
export OPENAI_AGENTS_DISABLE_TRACING=1 LANGSMITH_TRACING=false LANGCHAIN_TRACING_V2=false OTEL_SDK_DISABLED=true
export PYTHONDONTWRITEBYTECODE=1
