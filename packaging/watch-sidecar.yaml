# A pod in which jhsdb-c watch runs beside a JVM. Replace both images: the second needs a shell,
# awk, and the static program as jhsdb-c on its PATH.
apiVersion: v1
kind: Pod
metadata:
  name: orders
spec:
  shareProcessNamespace: true
  containers:
    - name: app
      image: registry.example/orders
    - name: watch
      image: registry.example/jhsdb-c
      command: [/bin/sh, -c]
      args:
        # The loop waits for the JVM, and follows it through restarts of its container.
        - |
          trap 'exit 0' TERM
          while true; do
            pid=$(jhsdb-c list | awk 'NR == 2 { print $1 }')
            if [ -n "$pid" ]; then
              jhsdb-c watch "$pid" --when "$WHEN" --max-size 400m -o /incidents &
              wait $!
            fi
            sleep 2
          done
      env:
        - name: WHEN
          value: deadlock blocked>=20 gc>50% heap>95% safepoint>2s
      securityContext:
        runAsUser: 0
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
          add: [SYS_PTRACE, DAC_OVERRIDE, SYS_NICE]
      resources:
        # It has no CPU limit: if it were throttled during a stop, the JVM would wait for it.
        requests: {cpu: 20m, memory: 64Mi}
      volumeMounts:
        - {name: incidents, mountPath: /incidents}
  volumes:
    # This outlasts restarts of the containers. Only a persistent volume outlasts the pod.
    - name: incidents
      emptyDir: {sizeLimit: 500Mi}
