# The configuration of ranproof.service. After a change: systemctl restart ranproof
# /usr/share/ranproof/config.schema.json describes every key. What sandboxes may see is set in
# /etc/default/ranproof-runner.

# Plain HTTP. Put a reverse proxy in front of it for TLS.
listen: 127.0.0.1:8080
data_dir: /var/lib/ranproof
