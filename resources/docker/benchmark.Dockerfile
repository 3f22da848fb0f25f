# OWASP BenchmarkJava as a running app, at the commit that the catalog's labels describe.
FROM maven:3-eclipse-temurin-17

ARG COMMIT=79b9bd6177e07991a9c11dc19e457c840e229931
WORKDIR /benchmark
# A whole clone, since the build compares the source with origin/master.
RUN git clone https://github.com/OWASP-Benchmark/BenchmarkJava . \
    && git checkout --detach "$COMMIT" \
    && mvn --batch-mode package

CMD ["sh", "runRemoteAccessibleBenchmark.sh"]
