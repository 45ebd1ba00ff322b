// Joins the real sender to the real collector by a link in memory, while another program writes the trail.
#include <fmt/format.h>

#include <algorithm>

#include "model/comparison.h"
#include "pump/delivery.h"
#include "pump/sender.h"
#include "simulation/disk_simulations.h"
#include "simulation/simulated_clock.h"
#include "trailkeep/trail/listing.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::test {
namespace {

using pump::Message;

constexpr const char* kCopy = "/in/rt";
constexpr size_t kMostConnections = 60;
constexpr size_t kMostIdleWaits = 30;

std::string path_in(const char* trail, uint32_t seqno) { return fmt::format("{}{:09}", trail, seqno); }

// Writes as GoldenGate may: it syncs only as it leaves a file, and updates the header of its current one. A
// pump reads nothing but headers, so the rest is any bytes.
class ForeignWriter {
 public:
  ForeignWriter(Dice& dice, SimulatedDisk& disk) : dice_(dice), disk_(disk) {}

  void move() {
    disk_.undisturbed([&] {
      const bool has_crashed = std::exchange(power_cuts_, disk_.power_cuts()) != disk_.power_cuts();
      if (has_crashed || !file_ || dice_.one_in(6)) return begin_file();
      if (dice_.one_in(8)) return file_->write_at(group_name_at_, std::to_string(dice_.below(1000)));
      // Some are longer than the end of a file that a connection compares.
      for (size_t runs = dice_.one_in(8) ? 300 : dice_.from(1, 4); runs > 0; --runs)
        file_->append(std::string(dice_.from(1, 700), static_cast<char>(dice_.any())));
    });
  }

  // As an extract does at its start.
  void secure_last_file() {
    disk_.undisturbed([&] {
      const std::vector<trail::ListedFile> files = trail::list_trail(disk_, kSimulatedTrail);
      if (files.empty()) return;
      const auto last = disk_.open_write(files.back().path, Disk::Opening::Edit);
      last->write_again_from(0);
      last->sync();
      disk_.sync_folder(folder_of(kSimulatedTrail));
    });
  }

  size_t header_bytes = 0;

 private:
  void begin_file() {
    secure_last_file();
    const auto seqno = static_cast<uint32_t>(trail::list_trail(disk_, kSimulatedTrail).size());
    MemoryFiles scratch;
    created_ += std::chrono::seconds(1);
    trail::Writer(scratch, {.trail = kSimulatedTrail, .first_seqno = seqno, .created = created_}).sync();
    const auto& [path, header] = *scratch.named.begin();
    header_bytes = header->bytes.size();
    group_name_at_ = header->bytes.find("TRAILKEEP");
    file_ = disk_.open_write(path, Disk::Opening::Append);
    file_->append(header->bytes);
    file_->sync();
  }

  Dice& dice_;
  SimulatedDisk& disk_;
  std::unique_ptr<WritableFile> file_;
  size_t power_cuts_ = 0;
  size_t group_name_at_ = 0;
  Instant created_{std::chrono::hours(490'000)};
};

// What is written to it can be read back.
struct Pipe : pump::Link {
  void write(std::string_view more) override { bytes += more; }
  void read(std::span<char> into) override {
    if (bytes.copy(into.data(), into.size()) < into.size()) throw Violation("the pump waits for ever");
    bytes.erase(0, into.size());
  }
  bool peer_is(const std::string& /*name*/) override { return true; }
  void abort() override {}

  std::string bytes;
};

// The pump's end. Each message that it writes is answered at once.
struct LinkToCollector final : Pipe {
  void write(std::string_view sent) override {
    Pipe pipe;
    pipe.write(sent);
    if (const std::optional<Message> reply = answer(pump::receive_message(pipe)))
      pump::send_message(pipe, *reply);
    bytes += pipe.bytes;
  }

  std::function<std::optional<Message>(const Message&)> answer;
};

class PumpSimulation {
 public:
  PumpSimulation(uint64_t seed, Mistake mistake)
      : fate_(seed, kDiskFaults), here_(fate_, mistake), there_(fate_, mistake) {
    group_.trail = kSimulatedTrail;
    group_.compress = dice_.one_in(2);
    clock_.while_asleep = [this] { idle(); };
  }

  SimulationResult run() {
    std::string violation;
    try {
      for (size_t connections = 0; !connect(); ++connections) {
        if (connections == kMostConnections) throw Violation("the pump does not reach the end");
        // Its writer starts again first.
        if (std::exchange(power_cuts_here_, here_.power_cuts()) != here_.power_cuts()) writer_.move();
      }
      check_whole_copy();
    } catch (const std::exception& error) {
      violation = error.what();
    }
    return {violation, fmt::format("{}", fmt::join(fate_.events(), "\n")), fate_.counts(), comparisons_};
  }

 private:
  // True once the trail has ended, and the pump has been idle for long enough to ask again.
  bool connect() try {
    here_.start_process();
    there_.start_process();
    idle_waits_ = 0;
    pump::Delivery delivery(there_, inbox_);
    LinkToCollector link;
    link.answer = [&](const Message& message) { return deliver(delivery, message); };
    pump::send_over(link, group_, worker_);
    throw Violation("the pump has returned");
  } catch (const trail::WorkerControl::Stopped&) {
    return true;
  } catch (const Killed&) {
    return false;
  } catch (const Error& error) {
    fate_.note(error.what());
    if (error.code() == errors::kSyncFailed) {
      writer_.secure_last_file();
    } else if (!error.is_temporary()) {
      throw Violation(fmt::format("the pump stopped: {}", error.what()));
    }
    return false;
  }

  void move_writer() {
    if (moves_left_ == 0) return;
    --moves_left_;
    writer_.move();
  }

  void idle() {
    if (moves_left_ == 0 && ++idle_waits_ == kMostIdleWaits) throw trail::WorkerControl::Stopped();
    for (size_t moves = dice_.from(1, 3); moves > 0; --moves) move_writer();
  }

  std::optional<Message> deliver(pump::Delivery& delivery, const Message& message) {
    if (dice_.one_in(5)) move_writer();
    if (fate_.strikes(Fault::PeerLost)) fail(errors::kPeerUnavailable, "the connection is lost");
    std::optional<Message> answer = delivery.answer(message);
    if (answer && answer->kind == Message::Kind::Where && answer->offset > 0) {
      fate_.note(fmt::format("the collector has file {} up to RBA {}", answer->seqno, answer->offset));
      acknowledged_ = std::max(acknowledged_, Position{answer->seqno, answer->offset});
    }
    if (answer && acknowledged_.rba > 0) check_acknowledged();
    return answer;
  }

  // But for the headers, whose updates need not be durable at the pump.
  void check_acknowledged() {
    ++comparisons_;
    const MemoryFiles trail = here_.durable_files();
    const MemoryFiles copy = there_.durable_files();
    for (uint32_t seqno = 0; seqno <= acknowledged_.seqno; ++seqno) {
      const auto body = [&](const MemoryFiles& files, const std::string& path) {
        const uint64_t size = seqno == acknowledged_.seqno ? acknowledged_.rba : 0;
        if (!files.named.contains(path) || files.named.at(path)->bytes.size() < size)
          throw Violation(fmt::format("more of {} was acknowledged than is durable", path));
        const std::string_view bytes = files.named.at(path)->bytes;
        return bytes.substr(0, size > 0 ? size : bytes.size()).substr(writer_.header_bytes);
      };
      if (body(trail, path_in(kSimulatedTrail, seqno)) != body(copy, path_in(kCopy, seqno)))
        throw Violation(fmt::format("what was acknowledged of file {} differs on the two disks", seqno));
    }
  }

  void check_whole_copy() {
    MemoryFiles copy = there_.durable_files();
    const std::vector<trail::ListedFile> files = trail::list_trail(here_, kSimulatedTrail);
    if (trail::list_trail(copy, kCopy).size() != files.size()) throw Violation("the copy has other files");
    for (const trail::ListedFile& file : files) {
      if (read_file(here_, file.path, SIZE_MAX) != read_file(copy, path_in(kCopy, file.seqno), SIZE_MAX))
        throw Violation(fmt::format("the copy of {} differs", file.path));
    }
  }

  Fate fate_;
  Dice& dice_ = fate_.dice;
  SimulatedDisk here_;
  SimulatedDisk there_;
  SimulatedClock clock_;
  trail::WorkerControl worker_{{}, here_, clock_};
  ForeignWriter writer_{dice_, here_};
  params::PumpSpec group_;
  const params::InboxSpec inbox_{.trail = kCopy};

  size_t moves_left_ = dice_.from(5, 30);
  size_t idle_waits_ = 0;
  size_t power_cuts_here_ = 0;
  Position acknowledged_;
  uint64_t comparisons_ = 0;
};

}  // namespace

SimulationResult simulate_pump(uint64_t seed, Mistake mistake) { return PumpSimulation(seed, mistake).run(); }

}  // namespace trailkeep::test
