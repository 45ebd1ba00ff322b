#pragma once

#include <filesystem>

#include "fixture/certificates.h"
#include "fixture/fixture.h"
#include "pump/protocol.h"

namespace trailkeep::test {

// A trail, a running collector, and the files for a pump between them.
class Pump : public testing::Test {
 protected:
  void SetUp() override { start_collector(); }

  void start_collector(const std::string& of_trail = "", const std::string& of_group = "",
                       const Launch& launch = {}) {
    const std::string file = folder.write(
        "c.yaml", fmt::format("group: c\nlisten: {}\ntrails: [{{trail: in/rt, client: shop{}}}]\n{}{}", port,
                              of_trail, tls_for(folder, "127.0.0.1"), of_group));
    collector.emplace(std::vector<std::string>{program_path("trailkeep"), "collect", file}, launch);
    ASSERT_TRUE(eventually([&] { return collector->err_so_far().find("listening") != std::string::npos; }));
  }
  std::vector<std::string> pump_command(const std::string& tls, const std::string& remote = "./in/rt") const {
    return {
        program_path("trailkeep"), "pump",
        folder.write("p.yaml", fmt::format("group: p\ntrail: dirdat/tr\ncollector: {}\nremote_trail: {}\n{}",
                                           port, remote, tls))};
  }
  std::vector<std::string> pump_command() const { return pump_command(tls_for(folder, "shop")); }
  bool arrives(const std::string& number) const {
    return eventually([&] {
      return std::filesystem::exists(folder / ("in/rt" + number)) &&
             contents_of(folder / ("in/rt" + number)) == contents_of(folder / ("dirdat/tr" + number));
    });
  }
  void commit(int csn) { fixture.commit(csn, {insert(table, {csn, "a"})}); }
  // Connects as the right pump, to send what no pump would.
  std::unique_ptr<pump::Link> greet() {
    tls_for(folder, "shop");
    auto link =
        pump::connect_to_collector({"127.0.0.1", static_cast<uint16_t>(port)},
                                   {folder / "shop.crt", folder / "shop.key", folder / "ca.crt"}, worker);
    send_message(*link, {pump::Message::Kind::Hello, 0, 0, "in/rt"});
    EXPECT_EQ(receive_message(*link).kind, pump::Message::Kind::Where);
    return link;
  }

  Fixture fixture{Engine::Sqlite};
  const Scratch& folder = fixture.folder;
  const trail::TableDef table = keyed_table("SHOP.ITEM", {"NAME"});
  int port = unused_port();
  std::optional<Process> collector;
  trail::WorkerControl worker;
};

}  // namespace trailkeep::test
