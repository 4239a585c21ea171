apiVersion: v1
kind: Service
metadata:
  name: acsd
spec:
  selector: {app.kubernetes.io/name: acsd}
  ports:
    - {name: acsd, port: 8484, targetPort: acsd}
