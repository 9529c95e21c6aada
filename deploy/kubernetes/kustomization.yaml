# kubectl apply -k deploy/kubernetes. docs/operations.md says how to make the folder `secrets` beside this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: collizone
resources: [namespace.yaml, coordinator.yaml, workers.yaml]

# Where you have pushed the image of deploy/Dockerfile.
images:
  - name: collizone
    newName: registry.example.org/collizone
    newTag: 0.1.0

# Each name gets a hash of the contents, so a change restarts the pods that use it.
secretGenerator:
  - name: coordinator
    files: [secrets/tokens, secrets/ca.crt, secrets/coordinator.crt, secrets/coordinator.key]
  - name: worker
    files: [secrets/worker.token, secrets/ca.crt, secrets/worker.crt, secrets/worker.key]
