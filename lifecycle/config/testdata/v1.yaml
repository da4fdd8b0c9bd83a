version: 1
name: dev
driver: ssh
nodes: 3
controlPlanes: 3
cpus: 4
memory: 2048m
diskSize: 30720m
offline: false
kubernetesVersion: v1.34.3
binaryMirror: https://mirror.test/release
cni: auto
extraConfig:
  - apiserver.audit-policy-file=/etc/drydock/files/audit.yaml
  - 'kubelet.eviction-hard=memory.available<5%: # odd'
addons:
  - ingress
  - metrics-server
addonImages:
  ingress: registry.test/traefik:1
ports:
  - 127.0.0.1:8080:30080
mounts:
  - /home/dev/my work:/mnt/src
files:
  - name: audit.yaml
    content: |
      kind: Policy
      rules: []
registryMirrors:
  - docker.io=https://mirror.test
ssh:
  addresses:
    - a.test
    - b.test
    - me@c.test:2222
  user: admin
  port: 22
