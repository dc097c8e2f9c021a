#include "base/credentials.h"
#include "harness/unit.h"

static void check_mask(const char *command, const char *want)
{
	struct buf once = { 0 }, twice = { 0 };

	mask_credentials(&once, str_from(command));
	CHECK_STR(buf_str(&once), want);
	mask_credentials(&twice, buf_str(&once));
	CHECK_STR(buf_str(&twice), want);
	buf_release(&once);
	buf_release(&twice);
}

TEST(secrets_go_and_the_rest_stays)
{
	static const char *const pairs[][2] = {
		{ "app --token=abc -n 5", "app --token=REDACTED -n 5" },
		{ "app --api-key abc in", "app --api-key REDACTED in" },
		{ "app '--password=a b&c=d' in", "app --password=REDACTED in" },
		{ "env PGPASSWORD=1 DB_PASS=abc app",
		  "env PGPASSWORD=REDACTED DB_PASS=REDACTED app" },
		{ "env AWS_SECRET_ACCESS_KEY=a/b SECRET_KEY_BASE=abc STRIPE_KEY=abc",
		  "env AWS_SECRET_ACCESS_KEY=REDACTED SECRET_KEY_BASE=REDACTED STRIPE_KEY=REDACTED" },
		{ "java -Ddb.password=x -DapiKey=y A",
		  "java -Ddb.password=REDACTED -DapiKey=REDACTED A" },
		{ "run --env=TOKEN=x -e AUTH_TOKEN=y",
		  "run --env=TOKEN=REDACTED -e AUTH_TOKEN=REDACTED" },
		{ "app --key=0123456789abcdef01", "app --key=REDACTED" },
		{ "git clone https://me:p@ss@host/a", "git clone https://me:REDACTED@host/a" },
		{ "app --db=postgres://me:a/b@host/c", "app --db=postgres://me:REDACTED@host/c" },
		{ "app redis://:abc@host", "app redis://:REDACTED@host" },
		{ "git clone https://0123456789abcdef0123@host",
		  "git clone https://REDACTED@host" },
		{ "get 'http://h/?a=1&access_token=x&b=2'",
		  "get 'http://h/?a=1&access_token=REDACTED&b=2'" },
		{ "app 'Server=a;Password=x y;Db=b'", "app 'Server=a;Password=REDACTED;Db=b'" },
		{ "curl -H 'Authorization: Bearer x' a", "curl -H 'Authorization: REDACTED' a" },
		{ "curl -H X-Api-Key:x a", "curl -H X-Api-Key:REDACTED a" },
		{ "curl -d '{\"password\": \"x \\\" y\",\"n\":1}'",
		  "curl -d '{\"password\": \"REDACTED\",\"n\":1}'" },
		{ "curl -u me:x --user=me:y a", "curl -u me:REDACTED --user=me:REDACTED a" },
		{ "mysql -uroot -px db", "mysql -uroot -pREDACTED db" },
		{ "sshpass -p x ssh -p 22 a", "sshpass -p REDACTED ssh -p 22 a" },
		{ "app ghp_0123456789abcdefABCDEF", "app REDACTED" },
		{ "sh -c 'TOKEN=\"x y\" app --secret z | wc'",
		  "sh -c 'TOKEN=REDACTED app --secret REDACTED | wc'" },
		{ "ssh a 'app --token x in'", "ssh a 'app --token REDACTED in'" },
		{ "curl -ume:x -su me:y -HAuthorization:z a",
		  "curl -ume:REDACTED -su me:REDACTED -HAuthorization:REDACTED a" },
		{ "smbclient -U me%x //a/b", "smbclient -U me%REDACTED //a/b" },
		{ "sqlplus me/x@db @sql/a", "sqlplus me/REDACTED @sql/a" },
		{ "app --dsn me:x@tcp(db)/a", "app --dsn me:REDACTED@tcp(db)/a" },
		{ "app jdbc:oracle:thin:me/x@db:1", "app jdbc:oracle:thin:me/REDACTED@db:1" },
		{ "psql 'host=a password = x'", "psql 'host=a password = REDACTED'" },
		{ "aws configure set aws_secret_access_key x",
		  "aws configure set aws_secret_access_key REDACTED" },
		{ "git -c 'http.extraheader=AUTHORIZATION: basic x' fetch",
		  "git -c 'http.extraheader=AUTHORIZATION: REDACTED' fetch" },
		{ "app --token-value=x", "app --token-value=REDACTED" },
		{ "app --token='open", "app --token=REDACTED" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		check_mask(pairs[i][0], pairs[i][1]);
}

TEST(settings_that_only_sound_secret_stay)
{
	static const char *const commands[] = {
		"llm --max-tokens=100 --tokenizer=bpe --token-count 5",
		"sort --key=2,2n --key 3 in",
		"ffmpeg -pass 2 --passes=3 --auth=none",
		"psql --no-password db --password-file=secret.txt",
		"env PWD=/src KEYBOARD=us app",
		"mysql -p db",
		"ssh -p 22 ssh://git@host:22/a http://[::1]:80/a@b",
		"docker run -u 1000:1000 auth:latest",
		"pytest tests/token::test_a sk-learn-benchmarks-of-the-year",
		"  sh  -c \"it's 'a  b'\" '' \\$x ",
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		check_mask(commands[i], commands[i]);
}
