# An example for a repository of Open MPI: copy it to .github/workflows/, and set the variable
# NEWRMA_URL to the git URL of osc/newrma. Each run is compared with the last good one of main.
name: One-sided regressions

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  regress:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive

      - name: Fetch osc/newrma and the packages
        env:
          NEWRMA_URL: ${{ vars.NEWRMA_URL }}
        run: |
          git clone --depth 1 -- "$NEWRMA_URL" "$RUNNER_TEMP/newrma"
          "$RUNNER_TEMP/newrma/contrib/install-packages" build hosts
          sudo apt-get install -y flex
          # Test hosts are namespaces, which Ubuntu keeps from ordinary users.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Build Open MPI
        run: |
          ./autogen.pl
          ./configure --prefix="$RUNNER_TEMP/ompi" --with-devel-headers --disable-mpi-fortran
          make -j "$(nproc)" install

      - name: Build newrma-regress
        working-directory: ${{ runner.temp }}/newrma
        run: |
          ./autogen.sh
          mkdir build
          cd build
          ../configure --with-ompi="$RUNNER_TEMP/ompi"
          make -C contrib/regress

      - uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: rma-baseline-${{ github.run_id }}
          restore-keys: rma-baseline-

      - name: Test and time
        run: |
          options=(--output regress)
          if [[ -e baseline.json ]]; then
            options+=(--baseline baseline.json)
          fi
          "$RUNNER_TEMP/newrma/build/contrib/regress/newrma-regress" "$GITHUB_WORKSPACE" "${options[@]}"
          cp regress/bench.json baseline.json

      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: baseline.json
          key: rma-baseline-${{ github.run_id }}

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('regress/summary.md') != '' }}
        run: cat regress/summary.md >>"$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: rma-regressions
          path: regress/*.*
