FROM lab/node:v1.34.3
COPY usr/ /usr/
COPY etc/ /etc/
COPY lab.cfg /etc/cloud/cloud.cfg.d/90-lab.cfg
COPY kubeadm /usr/local/bin/
# A site hands out any address of a /24, and the node image's pod routes end at .60.
# cloud-init's units talk through nc. Without the link they all succeed and do nothing.
RUN sed -i 's/seq 2 60/seq 2 254/' /usr/local/bin/entrypoint \
 && ln -s nc.openbsd /usr/bin/nc \
 && systemctl enable cloud-init-main cloud-init-local cloud-init-network cloud-config cloud-final \
 && python3 -m compileall -q /usr/lib/python3*
