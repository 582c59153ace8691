import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.store.NIOFSDirectory;

/** Timed indexing, in the API that Lucene 8 and 10 share. */
class Indexer {
  static long cpuNanos() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  /** Writes one segment on this thread. Answers with its CPU time and the index's bytes. */
  static String index(Analyzer analyzer, Path corpus, Path folder, boolean positions) throws IOException {
    var type = new FieldType(TextField.TYPE_NOT_STORED);
    type.setIndexOptions(positions ? IndexOptions.DOCS_AND_FREQS_AND_POSITIONS : IndexOptions.DOCS_AND_FREQS);
    var merges = new LogDocMergePolicy(); // keeps documents in order
    merges.setNoCFSRatio(0);
    var config = new IndexWriterConfig(analyzer)
        .setOpenMode(IndexWriterConfig.OpenMode.CREATE).setRAMBufferSizeMB(1024).setUseCompoundFile(false)
        .setMergePolicy(merges).setMergeScheduler(new SerialMergeScheduler());
    var field = new Field("body", "", type);
    var document = List.of(field);
    List<String> lines = Files.readAllLines(corpus);
    try (var directory = new NIOFSDirectory(folder)) {
      long start = cpuNanos(), bytes = 0;
      try (var writer = new IndexWriter(directory, config)) {
        for (String line : lines) {
          field.setStringValue(line);
          writer.addDocument(document);
        }
        writer.forceMerge(1);
      }
      long took = cpuNanos() - start;
      for (String name : directory.listAll()) bytes += directory.fileLength(name);
      return took + " " + bytes;
    }
  }
}
