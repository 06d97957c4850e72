apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: belay
resources:
  - statefulset.yaml
  - services.yaml
  - autoscaler.yaml
images:
  - name: belay
    newName: registry.example.com/belay # where you pushed the image
    newTag: latest
