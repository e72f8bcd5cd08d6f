// An application that runs, checks and times its own code, here a transpose on the host.
//
//     c++ -O2 ask_and_tell.cpp $(pkg-config --cflags --libs ktune) -o ask_and_tell
//     ./ask_and_tell ask_and_tell.yaml
#include <algorithm>
#include <chrono>
#include <iostream>
#include <ktune.h>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace
{

using Tuner = std::unique_ptr<ktune_tuner, decltype(&ktune_close)>;
using Config = std::unique_ptr<ktune_config, decltype(&ktune_config_free)>;

ktune_status check(ktune_status status)
{
    if (status != KTUNE_OK && status != KTUNE_FINISHED)
        throw std::runtime_error(ktune_error());
    return status;
}

size_t number(const Config &config, const char *name)
{
    return static_cast<size_t>(ktune_config_number(config.get(), name));
}

void transpose(const Config &config, const std::vector<int> &in, std::vector<int> &out)
{
    size_t n = number(config, "n"), rows = number(config, "ROWS"),
           columns = number(config, "COLUMNS");
    for (size_t top = 0; top < n; top += rows)
        for (size_t left = 0; left < n; left += columns)
            for (size_t row = top; row < std::min(top + rows, n); row++)
                for (size_t column = left; column < std::min(left + columns, n); column++)
                    out[column * n + row] = in[row * n + column];
}

void measure(const Tuner &tuner, const Config &config)
{
    size_t n = number(config, "n");
    std::vector<int> in(n * n), out(n * n, -1);
    std::iota(in.begin(), in.end(), 0);
    auto start = std::chrono::steady_clock::now();
    transpose(config, in, out);
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    bool right = true;
    for (size_t i = 0; i < n * n; i++)
        right = right && out[i] == in[i % n * n + i / n];
    check(ktune_tell(tuner.get(), config.get(), right ? KTUNE_PASSED : KTUNE_WRONG_RESULT,
                     took.count(), nullptr));
}

void tune(const char *spec)
{
    ktune_tuner *opened;
    check(ktune_open(spec, &opened));
    Tuner tuner(opened, ktune_close);
    ktune_config *given;
    while (check(ktune_ask(tuner.get(), &given)) == KTUNE_OK)
        measure(tuner, Config(given, ktune_config_free));

    // A size that was not tuned gets the winner of the nearest one that was.
    ktune_match match;
    check(ktune_set(tuner.get(), "n", "700"));
    check(ktune_lookup(tuner.get(), &given, &match));
    Config best(given, ktune_config_free);
    std::cout << (match == KTUNE_NEAREST_PROBLEM ? "nearest" : "other")
              << " match for n=700: ROWS=" << number(best, "ROWS")
              << " COLUMNS=" << number(best, "COLUMNS") << '\n';
}

} // namespace

int main(int argc, char **argv)
{
    try {
        tune(argc == 2 ? argv[1] : "ask_and_tell.yaml");
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
