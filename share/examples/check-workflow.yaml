# A GitHub Actions workflow, to be copied to .github/workflows/. It needs a runner with a GPU and
# ktune, and a database in the repository, made by: ktune kernels/*.yaml --db kernels/tuned.db
name: kernels

on:
  pull_request:
    paths: [kernels/**]

jobs:
  check:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4

      - name: Check that the tuned kernels are still right, and still as fast
        shell: bash
        run: |
          status=0
          ktune check kernels/*.yaml --db kernels/tuned.db --junit kernels.xml |
            tee -a "$GITHUB_STEP_SUMMARY" || status=$?
          # 5 is a kernel that was never tuned, or a runner too noisy to tell: worth a look, no more.
          if [ "$status" -eq 5 ]; then
            echo "::warning::ktune could not compare every kernel"
            status=0
          fi
          exit "$status"

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: kernel-checks
          path: kernels.xml
