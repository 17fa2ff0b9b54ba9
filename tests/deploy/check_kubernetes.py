"""Gives the chart and the manifests to a real API server, which enforces the restricted pod security standard.

Custom resources are checked against the Python models that are generated from their schemas. Each check is also shown
a broken manifest, which it must refuse. No pod runs, so the chart's command line is tried on the binary instead.
"""

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
from pathlib import Path

import kserve
import yaml
from cloudcoil.models.prometheus_operator.v1 import ServiceMonitor
from processes import answers, free_port, running

CHART = "deploy/helm/tokserve"
CONFIG = "deploy/examples/ner/tokserve.json"
RELEASES = {
    "default": [],
    "configured": [f"--set-file=config={CONFIG}", r"--set=configFiles.words\.txt=a,hub.tokenSecret=hub"],
    "offline": [
        "--set=models.tiny=/models/bert,hub.offline=true,modelVolume.persistentVolumeClaim.claimName=models",
        "--set=autoscaling.enabled=false,apiKeySecret=key",
    ],
}


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def succeed(*command, text=None):
    result = run(*command, text=text)
    assert result.returncode == 0, f"{' '.join(command)}\n{result.stdout}"
    return result.stdout


def refuse(cause, *command, text=None):
    result = run(*command, text=text)
    assert result.returncode != 0 and cause in result.stdout, f"{' '.join(command)}\n{result.stdout}"


@contextlib.contextmanager
def cluster(folder):
    store, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    token = secrets.token_hex()
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    succeed("openssl", "genrsa", "-out", f"{folder}/key")
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{folder}/apiserver.crt"}
    settings = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "strict"}}],
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(settings))
    os.environ.update(KUBECONFIG=f"{folder}/kubeconfig", KUBECACHEDIR=f"{folder}/cache")
    etcd = f"""etcd --data-dir={folder}/etcd --listen-client-urls={store} --advertise-client-urls={store}
        --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"""
    api = f"""kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --cert-dir={folder} --token-auth-file={folder}/tokens
        --authorization-mode=RBAC --service-account-issuer=test --service-account-key-file={folder}/key
        --service-account-signing-key-file={folder}/key --service-cluster-ip-range=10.0.0.0/24"""
    with (
        running(etcd.split(), lambda: answers(f"{store}/health")),
        running(api.split(), lambda: run("kubectl", "get", "--raw=/readyz").returncode == 0),
    ):
        succeed("kubectl", "create", "namespace", "strict")
        succeed("kubectl", "create", "serviceaccount", "default")
        labels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        succeed("kubectl", "label", "namespace", "strict", *labels)
        yield


def render(*values):
    documents = yaml.safe_load_all(succeed("helm", "template", "tokserve", CHART, *values))
    return {document["kind"]: document for document in documents}


def check_built_in_kinds():
    apply = ["kubectl", "apply", "--validate=strict", "--warnings-as-errors", "--dry-run=server", "-f", "-"]
    pod = Path("deploy/kubernetes/sidecar-pod.yaml").read_text()
    succeed(*apply, text=pod)
    refuse("unknown field", *apply, text=pod.replace("startupProbe", "startProbe"))
    refuse("PodSecurity", *apply, text=pod.replace("runAsNonRoot: true", "runAsNonRoot: false"))
    for name, values in RELEASES.items():
        succeed("helm", "lint", "--strict", CHART, *values)
        succeed(*apply, text=yaml.dump_all(render(*values).values()))
        succeed("helm", "install", name, CHART, *values)
    refuse("not pinned", "helm", "template", CHART, "--set=models.ner=dslim/bert-base-NER")
    print(succeed("kubectl", "get", "deployments,services,hpa,pdb,configmaps", "--output=name"), end="")


def check_kserve_value(value, kind):
    if kind.startswith("list["):
        for item in value:
            check_kserve_value(item, kind[len("list[") : -1])
    elif kind.startswith("dict"):
        for item in value.values():
            check_kserve_value(item, kind[len("dict(str, ") : -1])
    elif model := getattr(kserve.models, kind, None):
        types = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
        for key, item in value.items():
            if key not in types:
                raise ValueError(f"{kind} has no field {key}")
            check_kserve_value(item, types[key])
    elif kind != "V1ObjectMeta" and type(value).__name__ != kind:
        raise ValueError(f"{value!r} is not a {kind}")


def check_custom_kinds():
    graph = yaml.safe_load(Path("deploy/kubernetes/inference-graph.yaml").read_text())
    monitor = render("--set=serviceMonitor.enabled=true,serviceMonitor.labels.team=a,apiKeySecret=key")
    checks = [
        (graph, lambda value: check_kserve_value(value, "V1alpha1InferenceGraph"), "serviceUrl"),
        (monitor["ServiceMonitor"], lambda value: ServiceMonitor.model_validate(value, extra="forbid"), "interval"),
    ]
    for resource, check, field in checks:
        check(resource)
        with contextlib.suppress(ValueError):
            check(json.loads(json.dumps(resource).replace(field, "misspelt")))
            raise AssertionError(f"a misspelt {field} went unnoticed")
        print(f"{resource['kind']} fits its schema")


def check_command_line():
    container = render(*RELEASES["offline"])["Deployment"]["spec"]["template"]["spec"]["containers"][0]
    arguments = [argument.replace("/models", "tests/fixtures/tokenizers") for argument in container["args"]]
    address = f"127.0.0.1:{free_port()}"
    command = [os.environ["TOKSERVE_BINARY"], *arguments, "--listen", address]
    with running(command, lambda: answers(f"http://{address}{container['startupProbe']['httpGet']['path']}")):
        assert answers(f"http://{address}{container['livenessProbe']['httpGet']['path']}")
        assert answers(f"http://{address}/v1/pipelines/tiny")
    print("the chart's command line serves")


def main():
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)):
        check_built_in_kinds()
    check_custom_kinds()
    check_command_line()


if __name__ == "__main__":
    main()
