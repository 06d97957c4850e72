package policy

import (
	"slices"
	"strings"
)

func cloudRules() []rule {
	changes, destroys := affects("changes something in a remote service"), risks("destroys something in a remote service")
	return []rule{
		{names: "gh glab", service: true, valued: "-R --repo -X --method -H --header -q --jq -t --template -f -F --field --raw-field --input", does: all(on("-w --web --hostname", changes), byVerb(verbs{
			"status search pr+checks pr+diff run+watch": queries, "*+list *+view *+status": all(queries, onlyFirst("pr mr issue repo run workflow release gist label project cache secret variable ssh-key org ci auth", changes), on("--show-token -t", onWord("auth", showsSecrets))),
			"version": nothing, "auth+token": showsSecrets, "repo+delete release+delete": destroys,
			"api": all(queries, on("-f -F --field --raw-field --input -H --header", changes), onWord("*://* graphql", changes), func(c *call) {
				if slices.ContainsFunc(c.values("-X --method"), func(a arg) bool { return !strings.EqualFold(a.s, "GET") }) {
					changes(c)
				}
			}),
		}, changes)), examples: examples{"gh pr list": queried, "gh api repos/a/b": queried, "gh api -X DELETE repos/a/b": Escapes, "gh api x -f a=b": Escapes, "gh pr merge 1": Escapes, "gh myalias list": Escapes}},
		{names: "aws", service: true, valued: "--profile --region --output --query --endpoint-url", switches: "--no-cli-pager --no-paginate", does: all(on("--endpoint-url --outfile --cli-input*", changes), byVerb(verbs{
			"*+describe-* *+list-* s3+ls sts+get-caller-identity logs+tail logs+filter-log-events logs+get-log-events iam+get-* s3api+head-* s3api+get-bucket-* ce+get-* cloudwatch+get-metric-* lambda+get-function*": queries,
			"configure+list": nothing, "*+get-secret-value *+get-login-password *+get-*-token *+get-token ssm+get-parameter* configure+get configure+export-credentials": all(changes, showsSecrets),
			"*+delete-* *+terminate-* s3+rb": destroys, "s3+rm s3+sync": all(changes, on("--recursive --delete", destroys)),
		}, changes)), examples: examples{"aws --region x ec2 describe-instances": queried, "aws s3 ls": queried, "aws s3 cp a s3://b": Escapes, "aws s3 ls --endpoint-url http://x.example": Escapes}},
		{names: "gcloud az doctl hcloud flyctl fly", service: true, valued: "--project --zone --region --format --filter -g --resource-group -n --name -o --output --query --subscription", does: func(c *call) { cloudVerb(c, changes, destroys) },
			examples: examples{"gcloud compute instances list": queried, "az vm show -n a": queried, "gcloud compute instances delete list": Escapes, "gcloud compute ssh list": Escapes}},
		{names: "gsutil", service: true, switches: "-m", does: byVerb(verbs{"ls du stat cat": queries, "rm rb": destroys}, changes), examples: examples{"gsutil ls": queried}},
		{names: "terraform tofu terragrunt pulumi cdk", service: true, does: byVerb(verbs{
			"version": nothing, "fmt validate": runsCode, "destroy state+rm": destroys, "apply": all(changes, func(c *call) {
				if slices.ContainsFunc(c.args, func(a arg) bool { return like(a.s, "*-destroy *-auto-approve") }) {
					destroys(c)
				}
			}),
		}, changes), examples: examples{"terraform version": Read, "terraform fmt": confined, "terraform plan": Escapes, "terraform destroy": Escapes}},
		{names: "ansible ansible-playbook salt vault consul nomad heroku vercel netlify wrangler firebase serverless packer", service: true, does: changes, examples: examples{"ansible-playbook site.yml": Escapes}},
	}
}

// onlyFirst has an effect unless the first operand is one of these.
func onlyFirst(words string, e effect) effect {
	return func(c *call) {
		if !among(c.operand(0), words) {
			e(c)
		}
	}
}

// The groups of commands that may precede a verb in the clouds' clients. Any other word might itself be a verb.
const cloudGroups = `compute instances disks images snapshots networks subnets firewall-rules addresses zones regions machine-types operations container clusters node-pools projects config configurations auth iam
	service-accounts roles sql databases functions run services revisions jobs storage buckets pubsub topics subscriptions dns managed-zones record-sets logging logs builds artifacts repositories app versions
	account group vm vmss aks acr webapp functionapp network vnet nsg public-ip resource disk keyvault server droplet volume domain kubernetes cluster apps`

func cloudVerb(c *call, changes, destroys effect) {
	c.checkOptions()
	at := slices.IndexFunc(c.operands, func(a arg) bool { return !among(a.s, cloudGroups) })
	switch {
	case at >= 0 && among(c.operand(at), "list ls describe show get-value get-iam-policy read status version info") && !c.has("--flags-file --log-http --api-url") &&
		!slices.ContainsFunc(c.opts, func(o option) bool { return o.before <= at && !o.valued }):
		queries(c)
	case slices.ContainsFunc(c.operands, func(a arg) bool { return among(a.s, "delete destroy purge") }):
		destroys(c)
	default:
		changes(c)
	}
}
