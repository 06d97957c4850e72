package policy

import (
	"slices"
	"strings"
)

const kubeValued = "-n --namespace --context --kube-context --cluster -o --output -l --selector -c --container -f --filename --field-selector --request-timeout"

// Options that point a cluster's client at another server or at settings that can run a program, or that make it write.
const kubeRedirects = "--kubeconfig --kuberc -s --server --kube-apiserver --cache-dir --log-file --log-dir --profile* --output-directory --output-dir --post-renderer* --enable-* --repo -k --kustomize"

func containerRules() []rule {
	changes, destroys := affects("changes containers"), risks("destroys containers' data")
	cluster, clusterLoss := touches("changes a cluster"), risks("destroys part of a cluster")
	compose := verbs{
		"ps ls logs top images port version stats events": nothing, "config": on("-o --output --lock-image-digests --resolve-image-digests", changes),
		"down rm": all(changes, on("-v --volumes", destroys)),
	}
	docker := verbs{
		`. ps images logs inspect top stats port diff history info version events *+ls *+list *+inspect container+logs container+top container+stats container+port container+diff container+ps image+history
			system+df system+info system+events service+ps service+logs stack+ps stack+services node+ps context+show`: dockerReads,
		"search manifest+inspect": queries, "*+prune volume+rm volume+remove system+reset": destroys,
		"exec run": all(changes, insideContainer),
	}
	for key, e := range compose {
		docker["compose+"+strings.ReplaceAll(key, " ", " compose+")] = e
	}
	return []rule{
		{names: "docker podman nerdctl", service: true, valued: "-H --host --context --config --file -p --project-name --profile --env-file --format --filter --tail --since", switches: "-v -f",
			does: all(composeFiles, on("-H --host --config --url --runtime --conmon --root --cpu-profile", changes), byVerb(docker, changes)), examples: examples{
				"docker ps -a": Read, "docker logs -f web": Read, "docker compose -f a.yml ps": Read, "docker volume ls": Read, "docker run alpine ls": Escapes, "docker rm ls": Escapes, "docker exec web ls": Escapes,
				"docker logs $(docker ps -q | head -1)": Read, "docker run --help": Read, "docker run alpine --help": Escapes, "docker compose -f ps up": Escapes, "docker -H tcp://x.example ps": Escapes, "docker compose down -v": Escapes,
			}},
		{names: "docker-compose podman-compose", service: true, valued: "-f --file -p --project-name --profile --env-file", does: byVerb(compose, changes), examples: examples{"docker-compose logs": Read, "docker-compose up -d": Escapes}},
		{names: "crictl", service: true, does: byVerb(verbs{"ps pods images logs inspect* stats info version": nothing}, changes), examples: examples{"crictl ps": Read}},
		{names: "kubectl oc", service: true, valued: kubeValued, switches: "-A --all-namespaces", does: all(on(kubeRedirects, affects("uses other settings than yours")), byVerb(verbs{
			"describe logs top explain events version api-resources api-versions cluster-info auth+can-i auth+whoami rollout+status rollout+history wait": queries,
			"get": all(queries, kubeGet), "config+view": on("--raw --flatten", showsSecrets), "config+current-context config+get-*": nothing, "config cp kustomize plugin": affects("changes files"),
			"delete": all(cluster, on("--all -A --all-namespaces", clusterLoss), onWord("ns namespace* ns/* node* pv pvc pv/* pvc/* persistentvolume* crd*", clusterLoss)), "drain": clusterLoss,
			"exec": all(cluster, insideContainer),
		}, affects("changes a cluster"))), examples: examples{
			"kubectl -n prod get pods -o wide": queried, "kubectl logs -f web": queried, "kubectl config current-context": Read, "kubectl apply -f a.yml": Escapes, "kubectl --as get delete pod x": Escapes,
			"kubectl --kubeconfig x get pods": Escapes, "kubectl get pods > pods.txt": Escapes,
		}},
		{names: "helm", service: true, valued: kubeValued, does: all(on(kubeRedirects, affects("uses other settings than yours")), byVerb(verbs{
			"list ls status history get search": queries, "version env repo+list plugin+list": nothing, "template lint": runsCode, "uninstall delete": clusterLoss,
		}, affects("changes a cluster"))), examples: examples{"helm list -A": queried, "helm upgrade a b": Escapes}},
		{names: "minikube kind k3d flux argocd istioctl eksctl kubeadm", service: true, does: byVerb(verbs{"status get version *+list": queries, "delete reset": clusterLoss}, affects("changes a cluster")), examples: examples{"kind get clusters": queried}},
	}
}

// composeFiles reads -f as taking a value where it stands before a verb of compose; elsewhere it means follow or force.
func composeFiles(c *call) {
	if c.operand(0) == "compose" {
		c.options = parseOptions(c.args, "-H --host --context --config -f --file -p --project-name --profile --env-file --project-directory", false)
	}
}

func dockerReads(c *call) {
	if among(c.operand(1), "ls list inspect") && !among(c.operand(0), "container image volume network service node stack context config secret plugin buildx builder pod compose logs inspect top images") {
		affects("changes containers")(c)
	}
	if (among(c.operand(0), "ps images") || c.operand(1) == "ls") && c.surely("-q --quiet") && !c.has("--format") {
		printsName(c)
	}
}

func kubeGet(c *call) {
	if c.has("--raw") || slices.ContainsFunc(c.values("-f --filename"), func(a arg) bool { return strings.Contains(a.s, "://") }) {
		c.beyond("makes a request of its own")
	}
	if format, ok := c.last("-o --output --template"); ok && !among(format.s, "wide name") {
		onWord("secret secrets secret/* secrets/* *,secret* secret,* secrets,*", showsSecrets)(c)
	}
}

// insideContainer warns of a command that would be a disaster on a machine. A container may well be one that can be thrown away.
func insideContainer(c *call) {
	at := slices.IndexFunc(c.args, func(a arg) bool { return among(a.s, "rm dd sh bash find mkfs") })
	if at < 0 {
		return
	}
	var words []string
	for _, a := range c.args[at:] {
		words = append(words, "'"+strings.ReplaceAll(a.s, "'", `'\''`)+"'")
	}
	if c.aside(arg{s: strings.Join(words, " ")}, c.sc.in("")).Class == Catastrophic {
		c.risky("would wreck the container and what is mounted in it")
	}
}
