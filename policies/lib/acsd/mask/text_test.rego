package acsd.mask_test

import data.acsd.mask

# In these tables, «…» marks a card and ‹…› a credential. The rest must stay as it is.

test_cards if _masks_what_is_marked([
	`pay with «4111111111111111».`,
	`«4111 1111 1111 1111», «5555-5555-5555-4444» or «3782 822463 10005»`,
	`«4111111111111111» «4012888888881881»`,
	`«378282246310005» «6011111111111117» «30569309025904» «3530111333300000» «2223003122003222» «4222222222222»`,
	`exp 12/2027 «4242 4242 4242 4242»`,
	`«4242 4242 4242 4242 123»`,
	`«4242 4242 4242 4242» 12/27`,
	`card_«4111111111111111».png`,
	`卡号«4111111111111111»。`,
	`{"note":"card:\n«4111111111111111»"}`,
	`for order 7, card=«4111111111111111»`,
	`«4111111111111111» but not 94111111111111111`,
	`«4111–1111–1111–1111», «4111 - 1111 - 1111 - 1111», «3782 8224 6310 005»`,
	`card id «4111111111111111»`,
	`q=card+«30569309025904»`,
])

test_labelled_credentials if _masks_what_is_marked([
	`id ‹AKIAIOSFODNN7EXAMPLE›.`,
	`{"log":"keys:\n‹AKIAIOSFODNN7EXAMPLE›"}`,
	`aws_secret_access_key = ‹wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY›`,
	"DB_PASSWORD=‹postgres›\nDB_HOST=db",
	`export API_KEY="‹9f8e7d6c5b4a›"`,
	`password: ‹hunter2›`,
	`password=‹hunter2›&password=‹hunter2more›`,
	`password = '‹correct horse›'`,
	`const password: string = "‹s3cr3t!›";`,
	`{"user": "ann", "password": "‹a\"b c›"}`,
	`{"arguments":"{\"password\":\"‹hunter2›\"}"}`,
	`Server=db;Pwd=‹S3cret!›;Database=shop`,
	`My password is ‹Tr0ub4dor&3›.`,
	`mysql --password=‹hunter2› shop`,
	`curl -u admin:‹hunter2› https://example.com`,
	`postgres://app:‹p@ss:w0rd›@db.example.com/shop`,
	`redis://:‹hunter2›@cache:6379`,
	`Authorization: Bearer ‹9f8e7d6c5b4a39281706›`,
	`Authorization: Basic ‹YWxhZGRpbjpvcGVuc2VzYW1l›`,
	`https://example.com/?access_token=‹9f8e7d6c5b4a3928›&page=2`,
	`client_secret: ‹Zx81-kLm2_9qRt›`,
	`X-Api-Key: ‹550e8400-e29b-41d4-a716-446655440000›`,
	"POSTGRES_PASSWORD: ‹swordfish›\nPOSTGRES_DB: shop",
	`DB_PASS=‹my_own_pw› CVV: ‹123›`,
	`user=ann password=‹swordfish› token=‹abc123def›`,
	"**Password:** ‹hunter2!› or password: `‹hunter2›`",
	`<password>‹hunter2›</password>`,
	`mysql -u root -p‹hunter2› shop`,
	`CREATE USER ann WITH PASSWORD '‹hunter2›';`,
	`Cookie: ‹theme=dark_and_stormy; sid=9f8e7d6c5b4a3928›`,
	`https://‹9f8e7d6c5b4a39289f8e7d6c5b4a3928›@example.com/shop.git`,
	`aws_secret_access_key = ‹/JalrXUtnFEMI/K7MDENG/bPxRfiCYzEXAMPLEKY›`,
	`aws configure set aws_secret_access_key ‹wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY›`,
	"DB_PASSWORD=‹Ab1&cd,e;f(g)h›\r\nDB_HOST=db",
	"- name: DB_PASSWORD\n  value: ‹hunter2›",
	`[{"name": "DB_PASSWORD", "value": "‹hunter2›"}]`,
	`<add key="ApiKey" value="‹9f8e7d6c5b4a3928›"/>`,
	`define('DB_PASSWORD', '‹hunter2›');`,
	`ConvertTo-SecureString "‹hunter2›" -AsPlainText`,
	`ENV DB_PASSWORD ‹hunter2›`,
	`machine example.com login ann password ‹hunter2›`,
	`docker login -u ann -p ‹hunter2› && redis-cli -a ‹hunter2› ping`,
	`STRIPE_KEY=‹9f8e7d6c5b4a39289f8e7d6c› RABBITMQ_DEFAULT_PASS=‹hunter2› DB_PW=‹hunter2›`,
	`DD_APP_KEY: ‹9f8e7d6c5b4a39289f8e7d6c›`,
	`X-Auth-Key: ‹9f8e7d6c5b4a39289f8e7d6c›`,
	`Authorization: ApiKey ‹9f8e7d6c5b4a3928›`,
	`password = b"‹hunter2›"; secret = []byte("‹9f8e7d6c5b4a3928›")`,
	`The password for the admin account is ‹hunter2›.`,
	`tls.key: ‹LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlF›`,
])

test_ordinary_text if _masks_what_is_marked([
	`4111111111111112 fails its check digit`,
	`commit 4f2a9c1e8b7d6a5f4e3d2c1b0a9f8e7d6c5b4a39, sha256:4111111111111111aa`,
	`550e8400-e29b-41d4-a716-446655440000 41111111-1111-1111-1111-111111111111`,
	`order #4532015112830366, tracking number: 4532015112830366`,
	`{"order_id": "4532015112830366"}`,
	`112-4532015-1128303 ISBN 9780306406157 +1 415 555 0199`,
	`1726308000000 1726308000000004 20260914100000 2026-09-14T10:00:00Z`,
	`0.4111111111111111 and 4111111111111111.5`,
	`DE89 4111 1111 1111 1111 00`,
	`**** **** **** 1111`,
	`password = os.environ["DB_PASSWORD"]`,
	`password = os.getenv("DB_PASSWORD", "")`,
	`password: process.env.DB_PASSWORD,`,
	`const { password } = req.body; if (password === "") return`,
	`self.password = password`,
	`connect(user=user, password=password)`,
	`connect(password=db_pass, token=tok)`,
	`def login(password: str, token: Optional[str] = None):`,
	`password: string;`,
	"Password string `json:\"password\"`",
	`password := r.FormValue("password")`,
	`hashed_password = bcrypt.hashpw(password1, salt)`,
	`password = password2`,
	`password = input("Password: ")`,
	`print("password: " + password + "!")`,
	`<input type="password" name="password">`,
	`"password": "Enter your password"`,
	`DB_PASSWORD=${DB_PASSWORD} TOKEN=$TOKEN`,
	`password: ${{ secrets.DB_PASSWORD }}`,
	`password: "{{ vault_password }}"`,
	`API_KEY=your-api-key-here`,
	`api_key="<YOUR_API_KEY>"`,
	`OPENAI_API_KEY=sk-...`,
	`ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx`,
	`password: ******** or [REDACTED:credential]`,
	"DB_PASSWORD=\nDB_PORT=5432",
	`PWD=/home/ann/shop`,
	`POSTGRES_PASSWORD_FILE=/run/secrets/db`,
	`postgres://user:password@localhost/db postgres://app:${PASS}@db/x`,
	`https://example.com:8443/@ann git@example.com:acme/shop.git`,
	`Authorization: Bearer <token>, or Bearer authentication`,
	`max_tokens=4096 token_count: 12 token = tokens[0]`,
	`"next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"`,
	`fetch(url, {credentials: "same-origin"})`,
	`"jsonwebtoken": "^9.0.2", "next-auth-token": "1.0.0-beta.12345"`,
	`I forgot my password: please reset it. The password is incorrect.`,
	`The token is expired. Your password is 12 characters long.`,
	`task-scheduler-configuration-for-production sk-learn`,
	`Keys start with -----BEGIN RSA PRIVATE KEY----- and end otherwise.`,
	"open(passphrase=passphrase\n), {\"Secret\": secret\n}",
	"Password: required\npassword: incorrect\nPassword: 8-20 characters",
	`API_KEY = "x-api-key"; "must_pass": "integration"`,
	`Token: "#f8f8f2"; token = 1*tchar`,
	`user_id=4532015112830366`,
	`GET /orders/4532015112830366, ORD-4532015112830366, receipt #4532015112830366`,
	`call +4905410185603 about 4291034465071`,
	`00000010: 4532 0151 1283 0366 7788 9900 1122 3344  E2.Q...f`,
	`--- PASS: TestLogin2FA (0.00s)`,
	`/etc/passwd:1:root:x:0:0:root:/root:/bin/bash`,
	`arn:aws:secretsmanager:us-east-1:123456789012:secret:shop-l26bHK`,
	`GPG_KEY=A035C8C19219BA821ECEA86B64E628F8D684696D SORT_KEY=created_at`,
	"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db}",
	`<input name="password" value="">`,
	`my $pwd = $ftp->pwd; token = oauth2.Token{`,
	`FS_IOC_ADD_ENCRYPTION_KEY = 0xc0506617`,
	"DB_PASSWORD=read_password(path)\n",
	`start = "-----BEGIN EC PRIVATE KEY-----", end = "-----END EC PRIVATE KEY-----"`,
])

# Built here, so that no scanner takes this file for a leak.
test_tokens if _masks_what_is_marked([sprintf("use ‹%s%s›, then", [prefix, body]) |
	body := "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0"
	some prefix in [
		"ghp_", "github_pat_", "glpat-", "sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "whsec_", "xoxb-1-",
		"AIza", "npm_", "hf_", "hvs.", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.",
	]
])

test_tokens_in_addresses if _masks_what_is_marked([replace(text, "…", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q") |
	some text in ["https://api.telegram.org/‹bot123456789:AA…›/getMe", "https://‹discord.com/api/webhooks/1/……›"]
])

test_private_keys if _masks_what_is_marked([replace(text, "KIND", "RSA PRIVATE KEY") |
	some text in [
		"key:\n‹-----BEGIN KIND-----\nMIIEowIBAAKCAQEA\nu1+/Zw==\n-----END KIND-----›\nrest",
		`{"pem": "‹-----BEGIN KIND-----\nMIIEowIBAAKCAQEA\n-----END KIND-----›\n"}`,
		"‹-----BEGIN KIND-----\n     2\tMIIEowIBAAKCAQEA\n     3\t-----END KIND-----›",
		"‹-----BEGIN KIND-----\r\nMIIEowIBAAKCAQEAu1SU1LfV›\n(cut short)",
	]
])

_masks_what_is_marked(texts) if {
	every text in texts {
		cards := regex.replace(text, `«[^»]*»`, "[REDACTED:card]")
		_becomes(regex.replace(text, `[«»‹›]`, ""), regex.replace(cards, `‹[^›]*›`, "[REDACTED:credential]"))
	}
}

_becomes(before, after) if {
	mask.apply(before, mask.secrets) == after
} else := false if {
	print(before, "became", mask.apply(before, mask.secrets))
}
