defaults:
  slots: 4
  interfaces: [eth0, eth1]

hosts:
  - node[1-2]
  - name: node3
    slots: 1
    user: alice
    port: 2222

# yrun -f cluster.yaml -H @gpu
groups:
  gpu:
    hosts: gpu[01-03]
    slots: 2
    directory: /scratch/run
    environment:
      NCCL_DEBUG: WARN

exclude: gpu02
