# Runs a GoldenGate Replicat file as it is. This file adds what GoldenGate keeps elsewhere.
group: rship
trail: /u01/ogg/dirdat/tr
target: mysql://trailkeep@db.example.com/depot
state_dir: /var/lib/trailkeep
prm: rship.prm
